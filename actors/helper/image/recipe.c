#include "actors/helper/image/recipe.h"

#include "actors/helper/image/app.h"
#include "actors/helper/image/packages.h"
#include "actors/helper/image/rea.h"
#include "proto/app/forms.h"
#include "proto/text.h"

#define ALSA_PLUGINS BUILD_SCRATCH "/alsa-plugins.deb"

/* dbus-x11 meets GTK's need for a session bus, which would otherwise bring systemd. */
static const char *const desktop_packages[] = {
    /* The display, the bus and the window manager. */
    "xvfb", "xkb-data", "dbus-daemon", "dbus-x11", "icewm",
    /* Launching, settings, accessibility, and tools that people and scripts expect. */
    "libgtk-3-bin", "libglib2.0-bin", "dconf-cli", "at-spi2-core", "procps", "ca-certificates",
    "tzdata", "xz-utils",
    /* Opening a file with the app for its type. */
    "xdg-utils", "desktop-file-utils", "file",
    /* Sound. */
    "pulseaudio", "alsa-utils", (ALSA_PLUGINS),
    /* Icons, and fonts for the main scripts and emoji. */
    "adwaita-icon-theme", "librsvg2-common", "fontconfig", "fonts-dejavu-core", "fonts-liberation",
    "fonts-wqy-microhei", "fonts-noto-color-emoji", "fonts-lohit-deva", "fonts-tlwg-loma-otf",
    "fonts-lohit-beng-bengali", "fonts-lohit-gujr", "fonts-lohit-guru", "fonts-lohit-knda",
    "fonts-lohit-mlym", "fonts-lohit-orya", "fonts-lohit-taml", "fonts-lohit-telu",
    "fonts-lklug-sinhala", "fonts-khmeros", "fonts-sil-abyssinica", "fonts-sil-padauk",
    "fonts-sil-scheherazade", "xfonts-base", NULL};

static const char *const python_packages[] = {"python3-pip", "python3-venv", NULL};

struct layer *recipe_add_layer(struct recipe *recipe, char *title)
{
    struct layer *layer = &recipe->layers[recipe->count++];
    *layer = (struct layer){.title = title, .tool_layers = recipe->tool_layers};
    return layer;
}

static void add_desktop(struct recipe *recipe)
{
    struct layer *layer = recipe_add_layer(recipe, xstrdup("the desktop"));
    packages_add_lists(layer);
    struct step *step = layer_step(layer, true, "Downloading the desktop");
    layer_script(layer, step, "alsa.sh");
    words_add(&step->argv, (ALSA_PLUGINS));
    packages_add_listed(layer, desktop_packages);
    layer_script(layer, layer_step(layer, false, "Installing the desktop"), "sound.sh");
    layer_script(layer, layer_step(layer, false, "Installing the desktop"), "desktop.sh");
}

static bool needs_python(const struct bundle *bundle)
{
    for (size_t i = 0; i < bundle->count; i++)
        if (json_object_get(json_object_get(bundle->apps[i].declaration, "install"), "python"))
            return true;
    return false;
}

static bool add_rea(struct recipe *recipe, const struct bundle *bundle, struct error *err)
{
    AUTO_REA struct rea rea = {0};
    if (!rea_read(&rea, bundle, err))
        return false;
    if (!rea.archive)
        return true;
    struct layer *layer = recipe_add_layer(recipe, xstrdup("REA"));
    layer_input_path(layer, "rea.tar", rea.archive);
    packages_fetch(layer, rea.node_url, rea.node_sha256);
    struct step *step = layer_step(layer, false, "Installing REA");
    step->hint = "Check REA_BUILD_COMPUTER_REA_ARCHIVE.";
    layer_script(layer, step, "rea.sh");
    words_format(&step->argv, BUILD_DOWNLOADS "/%s", rea.node_sha256);
    words_add(&step->argv, rea.node_name, (BUILD_IN "/rea.tar"));
    return true;
}

static const char *locale_to_build(const struct bundle *bundle)
{
    const json_t *declaration = bundle->count > 0 ? bundle->apps[0].declaration : NULL;
    const char *locale = json_get_text(declaration, "locale", DEFAULT_LOCALE);
    return text_is(locale, DEFAULT_LOCALE) ? NULL : locale;
}

/* On top, so that computers which differ only in this share all other layers. */
static void add_locale(struct recipe *recipe, const char *locale)
{
    static const char *const packages[] = {"locales", NULL};
    struct layer *layer = recipe_add_layer(recipe, xformat("the locale %s", locale));
    packages_add_own(layer, packages);
    struct step *step = layer_step(layer, false, "Compiling the locale %s", locale);
    step->hint = "Give a locale that glibc has, such as de_DE or pt_BR.";
    words_add(&step->argv, "localedef", "--no-archive", "-f", "UTF-8", "-i");
    words_format(&step->argv, "%.*s", (int)strcspn(locale, "."), locale);
    words_add(&step->argv, locale);
}

static void add_sudo(struct recipe *recipe)
{
    static const char *const packages[] = {"sudo", NULL};
    struct layer *layer = recipe_add_layer(recipe, xstrdup("sudo"));
    packages_add_own(layer, packages);
    layer_script(layer, layer_step(layer, false, "Installing sudo"), "sudoers.sh");
}

static bool seal(struct recipe *recipe, const struct base *base, struct error *err)
{
    AUTO_FREE char *release = xformat("%s %s", base->name, base_architecture());
    for (size_t i = 0; i < recipe->count; i++)
        if (!layer_seal(&recipe->layers[i], i ? recipe->layers[i - 1].key : release, err))
            return false;
    return true;
}

bool recipe_make(struct recipe *recipe, const struct plan *plan, struct error *err)
{
    const struct bundle *bundle = &plan->bundle;
    recipe->count = recipe->tool_layers = 0;
    add_desktop(recipe);
    recipe->tool_layers = recipe->count;
    if (needs_python(bundle))
        packages_add_own(recipe_add_layer(recipe, xstrdup("Python")), python_packages);
    recipe->tool_layers = recipe->count;

    struct layer *packages = recipe_add_layer(recipe, NULL);
    if (!packages_add_apps(packages, bundle, plan->base, err))
        return false;
    if (packages->step_count == 0)
        layer_free(&recipe->layers[--recipe->count]);
    /* Room is kept for one layer of each later app, and for REA's, the locale's and sudo's. */
    const char *locale = locale_to_build(bundle);
    size_t most = RECIPE_MAX_LAYERS - (locale != NULL) - plan_has_root(plan);
    for (size_t i = 0; i < bundle->count; i++)
        if (!app_add_layers(recipe, most - (bundle->count - i), &bundle->apps[i], err))
            return false;

    if (!add_rea(recipe, bundle, err))
        return false;
    if (locale)
        add_locale(recipe, locale);
    if (plan_has_root(plan))
        add_sudo(recipe);
    return seal(recipe, plan->base, err);
}

void recipe_free(struct recipe *recipe)
{
    while (recipe->count > 0)
        layer_free(&recipe->layers[--recipe->count]);
}

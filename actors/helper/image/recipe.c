#include "actors/helper/image/recipe.h"

#include "actors/helper/image/electron.h"
#include "actors/helper/image/packages.h"
#include "actors/helper/image/rea.h"
#include "proto/computer.h"
#include "proto/text.h"

#define WHEELS BUILD_DOWNLOADS "/wheels"

/* dbus-x11 meets GTK's need for a session bus, which would otherwise bring systemd. */
static const char *const desktop_packages[] = {
    /* The display, the bus and the window manager. */
    "xvfb", "xkb-data", "dbus-daemon", "dbus-x11", "icewm",
    /* Launching, settings, accessibility, and tools that people and scripts expect. */
    "libgtk-3-bin", "libglib2.0-bin", "dconf-cli", "at-spi2-core", "procps", "ca-certificates",
    "tzdata", "xz-utils",
    /* Icons, and fonts for the main scripts and emoji. */
    "adwaita-icon-theme", "librsvg2-common", "fontconfig", "fonts-dejavu-core", "fonts-liberation",
    "fonts-wqy-microhei", "fonts-noto-color-emoji", "fonts-lohit-deva", "fonts-tlwg-loma-otf",
    "xfonts-base", NULL};

static const char *const python_packages[] = {"python3-pip", "python3-venv", NULL};

static struct layer *add_layer(struct recipe *recipe, size_t tool_layers, char *title)
{
    struct layer *layer = &recipe->layers[recipe->count++];
    *layer = (struct layer){.title = title, .tool_layers = tool_layers};
    return layer;
}

static void add_desktop(struct recipe *recipe)
{
    struct layer *layer = add_layer(recipe, 0, xstrdup("the desktop"));
    packages_add_own(layer, desktop_packages);
    layer_script(layer, layer_step(layer, false, "Installing the desktop"), "desktop.sh");
}

static const json_t *install_of(const struct app *app, const char *member)
{
    return json_object_get(json_object_get(app->declaration, "install"), member);
}

static bool needs_python(const struct bundle *bundle)
{
    for (size_t i = 0; i < bundle->count; i++)
        if (install_of(&bundle->apps[i], "python"))
            return true;
    return false;
}

static bool is_for_host(const json_t *download)
{
    return text_is(json_get_text(download, "arch", base_architecture()), base_architecture());
}

static void fetch_app_files(struct layer *layer, const struct app *app)
{
    size_t i;
    const json_t *item;
    json_array_foreach (install_of(app, "downloads"), i, item)
        if (is_for_host(item))
            packages_fetch(layer, json_get_text(item, "url", ""),
                           json_get_text(item, "sha256", ""));

    const char *requirements = json_string_value(install_of(app, "python"));
    if (!requirements)
        return;
    struct step *step = layer_step(layer, true, "Downloading the requirements of %s", app->name);
    step->hint = "Each requirement needs a wheel for this base's Python.";
    words_add(&step->argv, "python3", "-m", "pip", "download", "--disable-pip-version-check",
              "--no-cache-dir", "--only-binary=:all:", ("--dest=" WHEELS));
    words_format(&step->argv, "--requirement=" BUILD_IN "/files/%s", requirements);
}

static void place_app_files(struct layer *layer, const struct app *app, const char *home)
{
    struct step *step = layer_step(layer, false, "Setting up %s", app->name);
    layer_script(layer, step, "app.sh");
    words_add(&step->argv, app->name);

    size_t i;
    const json_t *item;
    json_array_foreach (install_of(app, "downloads"), i, item) {
        if (!is_for_host(item))
            continue;
        step = layer_step(layer, false, "Setting up %s", app->name);
        words_add(&step->argv, "install", "-D", "-T", "-m", "644");
        words_format(&step->argv, BUILD_DOWNLOADS "/%s", json_get_text(item, "sha256", ""));
        words_format(&step->argv, "%s/%s", home, json_get_text(item, "to", ""));
    }
    if (install_of(app, "python")) {
        step = layer_step(layer, false, "Installing the requirements of %s", app->name);
        layer_script(layer, step, "venv.sh");
        words_add(&step->argv, home, json_string_value(install_of(app, "python")));
    }
}

static void run_app_scripts(struct layer *layer, const struct app *app, const char *home)
{
    size_t i, before = layer->step_count;
    const json_t *item;
    json_array_foreach (install_of(app, "run"), i, item) {
        if (!text_is(json_get_text(item, "scope", ""), "system"))
            continue;
        const char *script = json_get_text(item, "script", "");
        struct step *step = layer_step(layer, false, "Running %s", script);
        step->hint = "Scripts run as root, with no network.";
        /* nice runs its operand as a program, with "=" in its name too, which env would not. */
        words_add(&step->argv, "env", "-C", home, "nice", "-n", "0");
        words_format(&step->argv, "./%s", script);
    }
    if (layer->step_count > before)
        layer_script(layer, layer_step(layer, false, "Setting up %s", app->name), "adapt.sh");
}

static void check_app_entry(struct layer *layer, const struct app *app)
{
    const char *entry = json_get_text(app->declaration, "desktop_entry", NULL);
    if (!entry)
        return;
    AUTO_FREE char *file = xformat("%s%s", entry, text_ends(entry, ".desktop") ? "" : ".desktop");
    bool electron = json_get_bool(app->declaration, "electron");
    struct step *step = layer_step(layer, false, "Setting up %s", app->name);
    step->hint = "Correct desktop_entry or the install.";
    layer_script(layer, step, "entry.sh");
    words_add(&step->argv, electron ? "read" : "check", file);
    if (!electron)
        return;
    step = layer_step(layer, false, "Adding --no-sandbox to %s", file);
    step->feed = electron_rewrite;
    layer_script(layer, step, "entry.sh");
    words_add(&step->argv, "write", file);
}

static void add_app(struct recipe *recipe, size_t tool_layers, const struct app *app)
{
    struct layer *layer = add_layer(recipe, tool_layers, xformat("the app %s", app->name));
    AUTO_FREE char *home = xformat(COMPUTER_APPS "/%s", app->name);
    AUTO_FREE char *files =
        xformat("%s/%s", app->folder, json_string_value(install_of(app, "files")));
    layer_input_path(layer, "files", files);
    fetch_app_files(layer, app);
    place_app_files(layer, app, home);
    run_app_scripts(layer, app, home);
    check_app_entry(layer, app);
}

static bool add_rea(struct recipe *recipe, size_t tool_layers, const struct bundle *bundle,
                    struct error *err)
{
    AUTO_REA struct rea rea = {0};
    if (!rea_read(&rea, bundle, err))
        return false;
    if (!rea.archive)
        return true;
    struct layer *layer = add_layer(recipe, tool_layers, xstrdup("REA"));
    layer_input_path(layer, "rea.tar", rea.archive);
    packages_fetch(layer, rea.node_url, rea.node_sha256);
    struct step *step = layer_step(layer, false, "Installing REA");
    step->hint = "Check REA_BUILD_COMPUTER_REA_ARCHIVE.";
    layer_script(layer, step, "rea.sh");
    words_format(&step->argv, BUILD_DOWNLOADS "/%s", rea.node_sha256);
    words_add(&step->argv, rea.node_name, (BUILD_IN "/rea.tar"));
    return true;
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
    recipe->count = 0;
    add_desktop(recipe);
    if (needs_python(bundle))
        packages_add_own(add_layer(recipe, 1, xstrdup("Python")), python_packages);
    size_t tool_layers = recipe->count;

    struct layer *packages = add_layer(recipe, tool_layers, NULL);
    if (!packages_add_apps(packages, bundle, err))
        return false;
    if (packages->step_count == 0)
        layer_free(&recipe->layers[--recipe->count]);
    for (size_t i = 0; i < bundle->count; i++)
        add_app(recipe, tool_layers, &bundle->apps[i]);

    return add_rea(recipe, tool_layers, bundle, err) && seal(recipe, plan->base, err);
}

void recipe_free(struct recipe *recipe)
{
    while (recipe->count > 0)
        layer_free(&recipe->layers[--recipe->count]);
}

#include "actors/helper/image/packages.h"

#include "actors/helper/bundle/key.h"
#include "actors/helper/image/base.h"
#include "actors/helper/image/portable.h"
#include "actors/helper/image/snaps.h"
#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"

#define TITLE_NAMES 3

struct wanted {
    struct words names;
    json_t *files;      /* sha256 to url */
    json_t *sources;    /* the stanza, less its key's line, to true */
    struct buf stanzas; /* all of them, in apt's deb822 form */
    struct words hosts;
};

static char *url_file_name(const char *url)
{
    AUTO_FREE char *path = xstrndup(url, strcspn(url, "?#"));
    const char *slash = strrchr(path, '/');
    return xstrdup(slash && slash[1] ? slash + 1 : path);
}

void packages_fetch(struct layer *layer, const char *url, const char *sha256)
{
    AUTO_FREE char *name = url_file_name(url);
    struct step *step = layer_step(layer, true, "Downloading %s", name);
    step->hint = "Check its url and sha256.";
    layer->names_addresses = true;
    layer_script(layer, step, "fetch.sh");
    words_add(&step->argv, url, sha256);
}

static void add_update(struct layer *layer, const char *hint)
{
    struct step *step = layer_step(layer, true, "Fetching the package lists");
    step->hint = hint;
    layer_asset(layer, "apt.conf");
    layer_script(layer, step, "lists.sh");
}

static struct step *add_apt(struct layer *layer, bool download, const char *const *operands)
{
    struct step *step =
        layer_step(layer, download, "%s %s", download ? "Downloading" : "Installing", layer->title);
    layer_script(layer, step, "apt.sh");
    words_add(&step->argv, "install");
    if (download)
        words_add(&step->argv, "-c", (BUILD_HOST "/apt.conf"), "--download-only");
    words_add_list(&step->argv, operands);
    return step;
}

#define MIRROR_HINT "Check the network and the host's apt mirror, or set CARREL_APT_MIRROR."

void packages_add_lists(struct layer *layer)
{
    add_update(layer, MIRROR_HINT);
}

void packages_add_listed(struct layer *layer, const char *const *names)
{
    add_apt(layer, true, names)->hint = MIRROR_HINT;
    words_add(&add_apt(layer, false, names)->argv,
              "-oDPkg::Options::=--path-exclude=/usr/share/doc/*/*",
              "-oDPkg::Options::=--path-include=/usr/share/doc/*/copyright",
              "-oDPkg::Options::=--path-exclude=/usr/share/locale/*/*/*.mo");
}

void packages_add_own(struct layer *layer, const char *const *names)
{
    packages_add_lists(layer);
    packages_add_listed(layer, names);
}

static void want_host(struct wanted *wanted, const char *url)
{
    const char *host = strchr(url, '/') + 2;
    bool bracketed = host[0] == '[';
    AUTO_FREE char *name =
        xstrndup(host + bracketed, strcspn(host + bracketed, bracketed ? "]" : ":/?#"));
    words_add(&wanted->hosts, name);
}

static bool want_source(struct wanted *wanted, struct layer *layer, const struct app *app,
                        const json_t *source, struct error *err)
{
    AUTO_WORDS struct words components = {0};
    json_to_words(json_object_get(source, "components"), &components);
    AUTO_FREE char *joined = words_join(words_list(&components), " ");
    const char *url = json_get_text(source, "apt", "");
    const char *suite = json_get_text(source, "suite", "");
    /* With no components it is a flat repository, whose suite is a folder. */
    bool add_slash = !*joined && !text_ends(suite, "/");
    AUTO_FREE char *stanza =
        xformat("Types: deb\nURIs: %s\nSuites: %s%s\n%s%s%s", url, suite, add_slash ? "/" : "",
                *joined ? "Components: " : "", joined, *joined ? "\n" : "");
    if (json_object_get(wanted->sources, stanza))
        return true;
    JSON_PUT(wanted->sources, {stanza, json_true()});
    want_host(wanted, url);

    AUTO_FREE char *name = xformat("key-%zu.gpg", json_object_size(wanted->sources));
    AUTO_FREE char *path = xformat("%s/%s", app->folder, json_get_text(source, "key", ""));
    AUTO_BUF struct buf content = {0};
    buf_format(&wanted->stanzas, "%sSigned-By: " BUILD_IN "/%s\n\n", stanza, name);
    return file_read(AT_FDCWD, path, LIMIT_KEY_FILE_BYTES, &content, err) &&
           key_decode(&content, layer_input(layer, name), err);
}

/* A bundle may list a file for each architecture, but one must be the host's. */
static bool want_files(struct wanted *wanted, const json_t *files, struct error *err)
{
    size_t i, fitting = 0;
    const json_t *file;
    json_array_foreach (files, i, file)
        if (text_is(json_get_text(file, "architecture", ""), base_architecture())) {
            json_object_set(wanted->files, json_get_text(file, "sha256", ""),
                            json_object_get(file, "url"));
            fitting++;
        }
    file = json_array_get(files, 0);
    return !file || fitting > 0 ||
           error_set(
               err, ERROR_INVALID_REQUEST,
               "The architecture of %s is %s, but this host runs %s. Give the package for %s.",
               json_get_text(file, "url", ""), json_get_text(file, "architecture", ""),
               base_architecture(), base_architecture());
}

static bool want_app(struct wanted *wanted, struct layer *layer, const struct app *app,
                     struct error *err)
{
    const json_t *install = json_object_get(app->declaration, "install");
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(json_object_get(install, "packages"), "apt"), i, item)
        if (!words_contain(&wanted->names, json_string_value(item)))
            words_add(&wanted->names, json_string_value(item));
    if (json_array_size(json_object_get(install, "appimages")) > 0 &&
        !words_contain(&wanted->names, PORTABLE_APPIMAGE_PACKAGE))
        words_add(&wanted->names, PORTABLE_APPIMAGE_PACKAGE);
    json_array_foreach (json_object_get(install, "sources"), i, item)
        if (!want_source(wanted, layer, app, item, err))
            return false;
    return want_files(wanted, json_object_get(install, "package_files"), err);
}

static char *make_title(const struct wanted *wanted)
{
    AUTO_WORDS struct words all = {0};
    const char *sha256;
    json_t *url;
    json_object_foreach (wanted->files, sha256, url) {
        AUTO_FREE char *name = url_file_name(json_string_value(url));
        words_add(&all, name);
    }
    words_add_list(&all, words_list(&wanted->names));
    AUTO_BUF struct buf title = {0};
    for (size_t i = 0; i < MIN(all.count, TITLE_NAMES); i++)
        buf_format(&title, "%s%s", i ? ", " : "", all.items[i]);
    if (all.count > TITLE_NAMES)
        buf_format(&title, " and %zu more", all.count - TITLE_NAMES);
    return buf_take(&title);
}

/* A package that an added repository has comes from there, even if the base's is newer. */
static void add_sources(struct layer *layer, const struct wanted *wanted)
{
    if (wanted->hosts.count == 0)
        return;
    layer->names_addresses = true;
    buf_add_text(layer_input(layer, "added.sources"), wanted->stanzas.data);
    AUTO_FREE char *names = words_join(words_list(&wanted->names), " ");
    struct buf *pins = layer_input(layer, "preferences");
    for (size_t i = 0; *names && i < wanted->hosts.count; i++)
        buf_format(pins, "Package: %s\nPin: origin \"%s\"\nPin-Priority: 990\n\n", names,
                   wanted->hosts.items[i]);
}

static void add_files(struct layer *layer, const struct wanted *wanted, struct words *operands)
{
    const char *sha256;
    json_t *url;
    json_object_foreach (wanted->files, sha256, url) {
        packages_fetch(layer, json_string_value(url), sha256);
        AUTO_FREE char *name = url_file_name(json_string_value(url));
        struct step *step = layer_step(layer, true, "Checking %s", name);
        layer_script(layer, step, "deb.sh");
        words_add(&step->argv, sha256);
        words_format(operands, BUILD_SCRATCH "/%s.deb", sha256);
    }
}

static void add_companions(struct layer *layer, const struct words *operands)
{
    struct step *step = layer_step(layer, true, "Downloading %s", layer->title);
    step->hint = MIRROR_HINT;
    layer_script(layer, step, "companions.sh");
    words_add(&step->argv, "download");
    words_add_list(&step->argv, words_list(operands));
    step = layer_step(layer, false, "Installing %s", layer->title);
    layer_script(layer, step, "companions.sh");
    words_add(&step->argv, "install");
}

/* Named packages go in before package files, which may need them without saying so. */
static void add_steps(struct layer *layer, const struct wanted *wanted)
{
    AUTO_WORDS struct words all = {0};
    words_add_list(&all, words_list(&wanted->names));
    add_sources(layer, wanted);
    add_files(layer, wanted, &all);
    add_update(layer, wanted->hosts.count ? "Check the repository's address, suite, components and "
                                            "key."
                                          : MIRROR_HINT);
    snaps_add_check(layer, &all);
    const char *const *rounds[] = {wanted->names.count ? words_list(&wanted->names) : NULL,
                                   all.count > wanted->names.count ? words_list(&all) : NULL};
    for (size_t i = 0; i < COUNT_OF(rounds); i++)
        if (rounds[i])
            add_apt(layer, true, rounds[i])->hint = "Check the package names, or try another base.";
    for (size_t i = 0; i < COUNT_OF(rounds); i++)
        if (rounds[i])
            add_apt(layer, false, rounds[i])->hint = "Packages are installed with no network.";
    add_companions(layer, &all);
    layer_script(layer, layer_step(layer, false, "Installing %s", layer->title), "adapt.sh");
}

bool packages_add_apps(struct layer *layer, const struct bundle *bundle, const struct base *base,
                       struct error *err)
{
    struct wanted wanted = {.files = json_object(), .sources = json_object()};
    bool valid = true;
    for (size_t i = 0; valid && i < bundle->count; i++)
        valid = want_app(&wanted, layer, &bundle->apps[i], err);
    /* An added repository may have the real one. */
    valid = valid && (wanted.hosts.count > 0 || snaps_refuse_known(&wanted.names, base, err));
    layer->title = make_title(&wanted);
    words_sort(&wanted.names);
    if (valid && *layer->title)
        add_steps(layer, &wanted);
    words_free(&wanted.names);
    words_free(&wanted.hosts);
    buf_free(&wanted.stanzas);
    json_decref(wanted.files);
    json_decref(wanted.sources);
    return valid;
}

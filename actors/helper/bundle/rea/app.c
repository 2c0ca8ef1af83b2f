/* The app's class and env.toml become app.json, and its constants the seed's modes and settings. */
#include "actors/helper/bundle/rea/env_toml.h"
#include "actors/helper/bundle/rea/translation.h"
#include "actors/helper/image/base.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/seed_record.h"
#include "actors/runtime/files/tree.h"
#include "proto/app/declaration.h"
#include "proto/app/task.h"
#include "proto/settings.h"
#include "proto/text.h"

#define MAKERS " AptSource Download Launch Packages Ready RunScript Service "
#define DECORATORS " computer_app linux add_data get_data reset_data ready_check "

#define DCONF_FOLDER "dconf"
#define DCONF_SCRIPT "load-dconf.sh"
#define DCONF_SCRIPT_TEXT                                                                          \
    "#!/bin/sh\n"                                                                                  \
    "# A home that has settings was saved after these were loaded.\n"                              \
    "set -eu\n"                                                                                    \
    "[ ! -e \"$HOME/" TASK_SETTINGS_FILE "\" ] || exit 0\n"                                        \
    "mkdir -p \"$HOME/.config/dconf\"\n"                                                           \
    "dconf compile \"$HOME/" TASK_SETTINGS_FILE "\" " DCONF_FOLDER "\n"

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

struct original {
    struct translation *translation;
    const char *folder; /* from the top of either bundle */
    int from_fd, to_fd; /* that folder */
    const json_t *env;
    struct python *module;
};

static json_t *read_env(const struct translation *translation, const char *folder,
                        struct error *err)
{
    AUTO_FREE char *path = xformat("%s/env.toml", folder);
    AUTO_BUF struct buf text = {0};
    if (!tree_read(translation->from_fd, path, LIMIT_DECLARATION_BYTES, &text, err))
        return NULL;
    json_auto_t *env = env_toml_parse(&text, err);
    if (!env)
        return error_prefix_null(err, "%s", path);
    if (!text_matches(json_get_text(env, "module", ""), "^[^/:]+\\.py:[^:]+$"))
        return error_null(err, ERROR_INVALID_REQUEST, "%s: module must be \"FILE.py:CLASS\".",
                          path);
    return json_incref(env);
}

/* As a request of REA's does, it runs on the default base where Ubuntu's cannot be had. */
static json_t *choose_base(const struct original *original)
{
    struct bundle *bundle = original->translation->bundle;
    const char *named = json_get_text(original->env, "computer", NULL);
    const struct base *own = named ? base_find(named, NULL) : NULL, *usual = base_find(NULL, NULL);
    if (own &&
        (own == usual || (!setting_text(CARREL_BASE) && file_exists(AT_FDCWD, own->keyring))))
        return json_text(own->name);
    if (named && usual && !json_object_get(bundle->start, "base"))
        words_format(
            &bundle->warnings,
            "REA exported this bundle for %.64s, but it runs on %s, %s. Its apps may be of "
            "other versions there. To choose, give base.",
            named, usual->name,
            setting_text(CARREL_BASE) ? "which CARREL_BASE names"
                                      : "since this host lacks the other's keys");
    return NULL;
}

/* carrel takes a package from an added repository anyway, which "NAME/RELEASE" asks of apt. */
static void settle_packages(json_t *install, bool needs_python)
{
    json_t *names = json_object_get(json_object_get(install, "packages"), "apt"), *name;
    EACH_ITEM (name, names) {
        const char *text = json_string_value(name);
        if (text && json_array_size(json_object_get(install, "sources")) > 0)
            json_array_set_new(names, name_at, json_bytes(text, strcspn(text, "/")));
    }
    if (needs_python)
        json_array_append_new(names, json_string("python3"));
}

static bool add_secret_files(const struct original *original, json_t *declaration,
                             struct error *err)
{
    json_t *withheld = python_constant(original->module, "WITHHELD", JSON_OBJECT, false, err);
    json_t *settings = json_object_get(original->env, "settings"), *value;
    json_auto_t *files = json_array();
    const char *name;
    json_object_foreach (withheld, name, value) {
        const char *source = json_get_text(settings, name, "");
        if (!text_starts(source, "env:")) {
            error_fill(err, ERROR_INVALID_REQUEST,
                       "env.toml needs the setting %s = \"env:VARIABLE\".", name);
            return python_blame(original->module, value, err);
        }
        json_array_append_new(files, JSON_OBJECT({"file", json_incref(value)},
                                                 {"variable", json_text(source + strlen("env:"))}));
    }
    json_object_foreach (withheld ? settings : NULL, name, value)
        if (!json_object_get(withheld, name))
            return refuse(
                err,
                "%s/env.toml: the setting %s is no file in the module's WITHHELD, so only "
                "the app's Python can use it. Remove it.",
                original->folder, name);
    JSON_PUT(declaration, {"secret_files", json_array_size(files) ? json_incref(files) : NULL});
    return withheld != NULL;
}

static bool add_settings(const struct original *original, json_t *install, struct error *err)
{
    const json_t *keys = python_constant(original->module, "DCONF", JSON_STRING, false, err);
    if (json_string_length(keys) == 0)
        return keys != NULL;
    if (file_exists(original->to_fd, BUNDLE_SEED "/" TASK_SETTINGS_FILE)) {
        error_fill(err, ERROR_INVALID_REQUEST,
                   "the seed has settings too, in " TASK_SETTINGS_FILE
                   ". Keep only one of the two.");
        return python_blame(original->module, keys, err);
    }
    json_t *runs = JSON_ARRAY(
        JSON_OBJECT({"script", json_string(DCONF_SCRIPT)}, {"scope", json_string("session")}));
    json_array_extend(runs, json_object_get(install, "run"));
    JSON_PUT(install, {"run", runs});
    return file_make_folders(original->to_fd, DCONF_FOLDER, 0755, err) &&
           file_write(original->to_fd, DCONF_FOLDER "/keys", json_string_value(keys),
                      json_string_length(keys), 0644, err) &&
           file_write(original->to_fd, DCONF_SCRIPT, DCONF_SCRIPT_TEXT, strlen(DCONF_SCRIPT_TEXT),
                      0755, err);
}

struct seed_listing {
    const json_t *modes;
    struct buf items;
};

static bool list_seeded(void *arg, const struct tree_entry *entry, UNUSED struct error *err)
{
    struct seed_listing *listing = arg;
    struct listing_item item = listing_item_of(entry->path, &entry->status);
    item.detail = entry->link ? entry->link : "";
    item.mode = item.kind == LISTING_FILE
                    ? (unsigned)json_get_int(listing->modes, entry->path, 0644) & LISTING_MODE_BITS
                    : 0755;
    listing_add(&listing->items, &item);
    return true;
}

static bool record_seed(const struct original *original, struct error *err)
{
    json_t *modes = python_constant(original->module, "SEED_MODES", JSON_OBJECT, false, err), *mode;
    const char *path;
    json_object_foreach (modes, path, mode)
        if (!json_is_integer(mode) || (json_integer_value(mode) & ~07777)) {
            error_fill(err, ERROR_INVALID_REQUEST, "the mode of %s must be such as 0o600.", path);
            return python_blame(original->module, mode, err);
        }
    if (!modes || !file_exists(original->from_fd, BUNDLE_SEED))
        return modes != NULL;
    AUTO_FD int seed_fd = tree_open(original->from_fd, BUNDLE_SEED, O_RDONLY | O_DIRECTORY, err);
    struct seed_listing listing = {modes, {0}};
    bool recorded = seed_fd >= 0 && tree_walk(seed_fd, NULL, list_seeded, &listing, err) &&
                    seed_record_write(original->translation->to_fd, original->translation->app,
                                      &listing.items, err);
    buf_free(&listing.items);
    return recorded || error_prefix(err, "%s/" BUNDLE_SEED, original->folder);
}

/* app.json's `install` has the decorator's own keywords. */
static json_t *declare(const struct original *original, const json_t *keywords)
{
    json_t *install = json_deep_copy(keywords);
    json_object_del(install, "launch");
    json_object_del(install, "paths");
    json_object_del(install, "skill");
    return JSON_OBJECT({"format", json_integer(DECLARATION_FORMAT)},
                       {"base", choose_base(original)}, {"install", install},
                       JSON_COPY(keywords, "launch"), JSON_COPY(keywords, "paths"));
}

static bool write_folder(const struct original *original, const char *module_file,
                         const char *class_name, struct error *err)
{
    const json_t *keywords =
        python_decorator(original->module, class_name, "linux", MAKERS, DECORATORS, err);
    if (!keywords)
        return false;
    json_auto_t *declaration = declare(original, keywords);
    json_t *install = json_object_get(declaration, "install");
    AUTO_WORDS struct words left_out = {0};
    words_add(&left_out, "env.toml", module_file, "__pycache__");
    translation_adopt_install(original->translation, original->from_fd, declaration, &left_out);
    settle_packages(install, original->translation->needs_python);
    if (!tree_copy(original->from_fd, original->to_fd, words_list(&left_out), err))
        return error_prefix(err, "%s", original->folder);
    if (!add_secret_files(original, declaration, err))
        return false;
    json_auto_t *valid = declaration_normalise(declaration, err);
    if (!valid)
        return python_blame(original->module, keywords, err);
    return add_settings(original, install, err) && record_seed(original, err) &&
           file_write_document(original->to_fd, BUNDLE_DECLARATION, declaration, err);
}

bool translation_write_app(struct translation *translation, struct error *err)
{
    AUTO_FREE char *folder = xformat("envs/%s", translation->app);
    json_auto_t *env = read_env(translation, folder, err);
    if (!env || !file_make_folders(translation->to_fd, folder, 0755, err))
        return false;
    const char *named = json_get_text(env, "module", "");
    AUTO_FREE char *module_file = xstrndup(named, strcspn(named, ":"));
    AUTO_FREE char *path = xformat("%s/%s", folder, module_file);
    AUTO_PYTHON struct python *module = translation_open_python(translation, path, err);
    AUTO_FD int from_fd = tree_open(translation->from_fd, folder, O_RDONLY | O_DIRECTORY, NULL);
    AUTO_FD int to_fd = openat(translation->to_fd, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const struct original original = {translation, folder, from_fd, to_fd, env, module};
    return module && write_folder(&original, module_file, named + strlen(module_file) + 1, err);
}

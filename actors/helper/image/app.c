#include "actors/helper/image/app.h"

#include "actors/helper/image/electron.h"
#include "actors/helper/image/packages.h"
#include "actors/helper/image/portable.h"
#include "actors/helper/image/python.h"
#include "actors/runtime/files/file.h"
#include "proto/computer.h"
#include "proto/limits.h"
#include "proto/text.h"

struct install {
    struct recipe *recipe;
    size_t most_layers;
    const struct app *app;
    const char *home;  /* its folder in the image */
    const char *files; /* on the host */
    struct words made; /* the paths there that downloads and requirements have taken */
    struct words held; /* the scripts that are yet to be put there */
};

static const json_t *member(const struct install *install, const char *name)
{
    return json_object_get(json_object_get(install->app->declaration, "install"), name);
}

static struct layer *top(const struct install *install)
{
    return &install->recipe->layers[install->recipe->count - 1];
}

/* `part` is NULL for the layer with the app's files. */
static struct layer *next_layer(const struct install *install, const char *part)
{
    const char *name = install->app->name;
    bool shared = install->recipe->count == install->most_layers;
    char *title = part && !shared ? xformat("%s of %s", part, name) : xformat("the app %s", name);
    if (!shared)
        return recipe_add_layer(install->recipe, title);
    free(top(install)->title);
    top(install)->title = title;
    return top(install);
}

static struct step *set_up_step(const struct install *install)
{
    return layer_step(top(install), false, "Setting up %s", install->app->name);
}

static void place(const struct install *install, const char *source, const char *mode,
                  const char *to)
{
    struct step *step = set_up_step(install);
    words_add(&step->argv, "install", "-D", "-T", "-m", mode, source);
    words_format(&step->argv, "%s/%s", install->home, to);
}

static bool read_file(const struct install *install, const char *name, struct buf *content,
                      struct error *err)
{
    AUTO_FREE char *path = xformat("%s/%s", install->files, name);
    return file_read(AT_FDCWD, path, LIMIT_BUNDLE_BYTES, content, err);
}

static bool add_portable(const struct install *install, struct error *err)
{
    AUTO_PORTABLE struct portable portable = {0};
    if (!portable_read(&portable, install->app->declaration, err))
        return false;
    if (portable.url)
        portable_add_steps(&portable,
                           next_layer(install, portable.program ? "the tarball" : "the AppImage"));
    return true;
}

static void add_downloads(struct install *install)
{
    size_t i;
    const json_t *item;
    json_array_foreach (member(install, "downloads"), i, item) {
        if (!text_is(json_get_text(item, "arch", base_architecture()), base_architecture()))
            continue;
        const char *to = json_get_text(item, "to", ""), *sha256 = json_get_text(item, "sha256", "");
        AUTO_FREE char *part = xformat("the download %s", to);
        AUTO_FREE char *fetched = xformat(BUILD_DOWNLOADS "/%s", sha256);
        packages_fetch(next_layer(install, part), json_get_text(item, "url", ""), sha256);
        place(install, fetched, "644", to);
        words_add(&install->made, to);
    }
}

static bool add_requirements(struct install *install, struct error *err)
{
    const char *name = json_string_value(member(install, "python"));
    AUTO_BUF struct buf content = {0};
    if (!name)
        return true;
    if (!read_file(install, name, &content, err))
        return false;
    python_add(next_layer(install, "the requirements"), install->app->name, &content,
               install->home);
    words_add(&install->made, ".venv");
    return true;
}

static bool is_system(const json_t *run)
{
    return text_is(json_get_text(run, "scope", ""), "system");
}

/* By its name, or by a pattern such as *.sh. */
static bool mentions(const struct buf *text, const char *script)
{
    const char *name = strchr(script, '/') ? strrchr(script, '/') + 1 : script;
    AUTO_FREE char *pattern = xformat("*%s", strchr(name, '.') ? strrchr(name, '.') : name);
    return memmem(buf_text(text), text->size, name, strlen(name)) ||
           memmem(buf_text(text), text->size, pattern, strlen(pattern));
}

/* A script is left out of the app's files, so that changing it does not change the layers below its
 * own; unless a system script that runs before it mentions it, and so may want it sooner. */
static bool hold_back_scripts(struct install *install, struct error *err)
{
    AUTO_BUF struct buf earlier = {0};
    for (int system = 1; system >= 0; system--) {
        size_t i;
        const json_t *run;
        json_array_foreach (member(install, "run"), i, run) {
            const char *script = json_get_text(run, "script", "");
            if (is_system(run) != system)
                continue;
            if (!mentions(&earlier, script) && !words_contain(&install->made, script) &&
                !words_contain(&install->held, script))
                words_add(&install->held, script);
            if (system && !read_file(install, script, &earlier, err))
                return false;
        }
    }
    return true;
}

static void add_files(const struct install *install)
{
    struct layer *layer = next_layer(install, NULL);
    struct words *left_out = layer_input_path(layer, "files", install->files);
    words_add_list(left_out, words_list(&install->made));
    words_add_list(left_out, words_list(&install->held));
    struct step *step = set_up_step(install);
    layer_script(layer, step, "app.sh");
    words_add(&step->argv, install->app->name);
}

static bool place_if_held(struct install *install, const char *script, struct error *err)
{
    for (size_t i = 0; i < install->held.count; i++) {
        if (!text_is(install->held.items[i], script))
            continue;
        AUTO_FREE char *input = xformat("script-%zu", top(install)->input_count);
        AUTO_FREE char *staged = xformat(BUILD_IN "/%s", input);
        place(install, staged, "755", script);
        install->held.items[i][0] = '\0';
        return read_file(install, script, layer_input(top(install), input), err);
    }
    return true;
}

static bool add_scripts(struct install *install, struct error *err)
{
    bool any = false;
    size_t i;
    const json_t *run;
    json_array_foreach (member(install, "run"), i, run) {
        const char *script = json_get_text(run, "script", "");
        if (!is_system(run))
            continue;
        AUTO_FREE char *part = xformat("the script %s", script);
        struct layer *layer = next_layer(install, part);
        if (!place_if_held(install, script, err))
            return false;
        struct step *step = layer_step(layer, false, "Running %s", script);
        step->hint = "Scripts run as root, with no network.";
        /* nice runs its operand as a program, with "=" in its name too, which env would not. */
        words_add(&step->argv, "env", "-C", install->home, "nice", "-n", "0");
        words_format(&step->argv, "./%s", script);
        any = true;
    }
    if (any) {
        struct layer *layer = next_layer(install, "the last steps");
        layer_script(layer, set_up_step(install), "adapt.sh");
    }
    json_array_foreach (member(install, "run"), i, run)
        if (!place_if_held(install, json_get_text(run, "script", ""), err))
            return false;
    return true;
}

static void check_entry(const struct install *install)
{
    const json_t *declaration = install->app->declaration;
    const char *entry = json_get_text(declaration, "desktop_entry", NULL);
    if (!entry)
        return;
    AUTO_FREE char *file = xformat("%s%s", entry, text_ends(entry, ".desktop") ? "" : ".desktop");
    bool electron = json_get_bool(declaration, "electron");
    struct layer *layer = top(install);
    struct step *step = set_up_step(install);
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

bool app_add_layers(struct recipe *recipe, size_t most, const struct app *app, struct error *err)
{
    const json_t *declared = json_object_get(app->declaration, "install");
    AUTO_FREE char *home = xformat(COMPUTER_APPS "/%s", app->name);
    AUTO_FREE char *files = xformat("%s/%s", app->folder, json_get_text(declared, "files", "."));
    struct install install = {recipe, most, app, home, files, {0}, {0}};
    if (!add_portable(&install, err))
        return false;
    add_downloads(&install);
    bool added = add_requirements(&install, err) && hold_back_scripts(&install, err);
    if (added) {
        add_files(&install);
        added = add_scripts(&install, err);
        check_entry(&install);
    }
    words_free(&install.made);
    words_free(&install.held);
    return added;
}

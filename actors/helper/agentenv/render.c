#include "actors/helper/agentenv/render.h"

#include <ctype.h>

#include "actors/helper/image/base.h"
#include "actors/helper/image/layer.h"
#include "actors/helper/image/portable.h"
#include "actors/helper/image/rea.h"
#include "actors/runtime/files/places.h"
#include "proto/text.h"

#define REA_FILE "rea-payload.tar"
#define PACKAGE_FILE "vendor/package.deb"

#define IMPORTED "AptSource, ComputerAppEnvironment, Download, Launch, Packages, Ready, RunScript"
#define TAKEN_NAMES ", None, True, False, Path, " IMPORTED ","

#define SEEDING_IMPORTS                                                                            \
    "import shutil\nfrom pathlib import Path\n\n"                                                  \
    "from agentenv_protocol import add_data, get_data, reset_data\n"                               \
    "from agentenv_protocol.computer import app_data\n"
#define SEEDING_METHODS                                                                            \
    "\n    def __init__(self, *args, **kwargs):\n"                                                 \
    "        super().__init__(*args, **kwargs)\n"                                                  \
    "        if not Path(app_data.INITIAL).exists():\n"                                            \
    "            seed = Path(__file__).with_name(\"seed\")\n"                                      \
    "            shutil.copytree(seed, Path.home(), symlinks=True, dirs_exist_ok=True)\n"          \
    "        app_data.keep_initial(self.paths)\n\n"                                                \
    "    @add_data\n    async def add(self, parts):\n"                                             \
    "        return await app_data.add(parts, self.paths)\n\n"                                     \
    "    @get_data\n    async def get(self, write_namespace=None):\n"                              \
    "        return await app_data.get(self.paths, write_namespace)\n\n"                           \
    "    @reset_data\n    async def reset(self):\n"                                                \
    "        return await app_data.reset(self.paths)\n"

/* The app's folder and the arguments of its `linux` decorator, as they grow. The folder is
 * collected as a layer's inputs are, and staged likewise. */
struct rendering {
    const struct app *app;
    const json_t *install;
    char *entry;   /* without ".desktop" */
    bool exported; /* it opens at boot, on its seed */
    struct layer files;
    struct words packages, sources, downloads, scripts;
};

/* JSON's strings, lists and objects of text are Python's too. Takes the value. */
static char *literal(json_t *value)
{
    char *text = xcheck(json_dumps(value, JSON_ENCODE_ANY));
    json_decref(value);
    return text;
}

/* Adds `Name(keyword=value, ...)`, and takes the keywords. */
static void add_call(struct words *list, const char *name, json_t *keywords)
{
    AUTO_WORDS struct words arguments = {0};
    const char *keyword;
    json_t *value;
    json_object_foreach (keywords, keyword, value) {
        AUTO_FREE char *text = literal(json_incref(value));
        words_format(&arguments, "%s=%s", keyword, text);
    }
    AUTO_FREE char *joined = words_join(words_list(&arguments), ", ");
    words_format(list, "%s(%s)", name, joined);
    json_decref(keywords);
}

static void add_package(struct rendering *out, const char *name)
{
    if (!words_contain(&out->packages, name))
        words_add(&out->packages, name);
}

static void add_download(struct rendering *out, const char *url, const char *sha256, const char *to)
{
    add_call(&out->downloads, "Download",
             JSON_OBJECT({"url", json_text(url)}, {"sha256", json_text(sha256)},
                         {"to", json_text(to)}, {"arch", json_text(base_architecture())}));
}

/* agentenv runs it as root in the app's folder, with no network, after packages and downloads. */
static struct buf *add_script(struct rendering *out, const char *name)
{
    add_call(&out->scripts, "RunScript", JSON_OBJECT({"script", json_text(name)}));
    struct buf *text = layer_input(&out->files, name);
    buf_add_text(text, "#!/bin/sh\nset -eu\n");
    return text;
}

static bool add_rea(struct rendering *out, const struct bundle *bundle, struct error *err)
{
    AUTO_REA struct rea rea = {0};
    if (!rea_read(&rea, bundle, err))
        return false;
    if (!rea.archive)
        return true;
    AUTO_FREE char *node = xformat("node-%s.tar.xz", base_architecture());
    add_package(out, "xz-utils");
    add_download(out, rea.node_url, rea.node_sha256, node);
    layer_input_path(&out->files, REA_FILE, rea.archive);
    layer_asset(&out->files, "rea.sh");
    buf_format(add_script(out, "install-rea.sh"),
               "sh rea.sh %s %s " REA_FILE "\nrm %s " REA_FILE "\n", node, rea.node_name, node);
    return true;
}

static void add_source(struct rendering *out)
{
    const json_t *source = json_array_get(json_object_get(out->install, "sources"), 0);
    if (!source)
        return;
    json_t *components = json_object_get(source, "components");
    const char *suite = json_get_text(source, "suite", "");
    const char *key = json_get_text(source, "key", "");
    bool add_slash = json_array_size(components) == 0 && !text_ends(suite, "/");
    add_call(&out->sources, "AptSource",
             JSON_OBJECT(JSON_COPY(source, "apt"),
                         {"suite", json_format("%s%s", suite, add_slash ? "/" : "")},
                         {"components", json_incref(components)}, {"key", json_text(key)}));
    AUTO_FREE char *name = xstrndup(key, strcspn(key, "/"));
    AUTO_FREE char *folder = xformat("%s/%s", out->app->folder, name);
    layer_input_path(&out->files, name, folder);
}

static void add_package_file(struct rendering *out)
{
    const json_t *file = json_array_get(json_object_get(out->install, "package_files"), 0);
    if (!file)
        return;
    add_download(out, json_get_text(file, "url", ""), json_get_text(file, "sha256", ""),
                 PACKAGE_FILE);
    buf_add_text(add_script(out, "install-package.sh"),
                 "DEBIAN_FRONTEND=noninteractive dpkg -i " PACKAGE_FILE "\n"
                 "if [ -d /opt/rea ]; then cp " PACKAGE_FILE " /opt/rea/package.deb; fi\n"
                 "rm " PACKAGE_FILE "\n");
}

/* An entry's name and a program's path hold no quote, so they are safe in a script. */
static bool add_portable(struct rendering *out, struct error *err)
{
    AUTO_PORTABLE struct portable portable = {0};
    if (!portable_read(&portable, out->app->declaration, err))
        return false;
    if (!portable.url)
        return true;
    const char *file = portable.program ? "vendor/app.tar" : "vendor/app.AppImage";
    if (!portable.program)
        add_package(out, PORTABLE_APPIMAGE_PACKAGE);
    add_download(out, portable.url, portable.sha256, file);
    AUTO_WORDS struct words command = {0};
    portable_add_command(&portable, &out->files, ".", file, &command);
    AUTO_FREE char *quoted = words_join(words_list(&command), "' '");
    buf_format(add_script(out, "install-download.sh"), "'%s'\nrm %s\n", quoted, file);
    return true;
}

/* An entry's name has only letters, digits, ".", "_" and "-", so it is safe in a script. */
static void add_entry(struct rendering *out)
{
    bool electron = json_get_bool(out->app->declaration, "electron");
    AUTO_FREE char *program = places_program("agentenv/entry.py");
    layer_input_path(&out->files, "entry.py", program);
    buf_format(add_script(out, electron ? "prepare-electron-launch.sh" : "check-entry.sh"),
               "python3 entry.py %s '%s.desktop'\n", electron ? "electron" : "check", out->entry);
}

static void write_list(struct buf *module, const char *keyword, const struct words *items)
{
    if (items->count == 0)
        return;
    buf_format(module, "    %s=[\n", keyword);
    for (size_t i = 0; i < items->count; i++)
        buf_format(module, "        %s,\n", items->items[i]);
    buf_add_text(module, "    ],\n");
}

static void write_launch(struct buf *module, const struct rendering *out)
{
    const json_t *launch = json_object_get(out->app->declaration, "launch");
    json_t *window = json_object_get(launch, "window");
    AUTO_FREE char *match = literal(json_incref(window));
    AUTO_FREE char *command = literal(
        JSON_ARRAY(json_string("sh"), json_string("-c"),
                   json_format("cd \"$HOME\" 2>/dev/null; exec gtk-launch '%s'", out->entry)));
    if (out->exported) {
        free(command);
        command = literal(json_member(launch, "command"));
    }
    buf_format(module, "    launch=Launch(\n        at=\"%s\",\n        command=%s,\n",
               json_get_text(launch, "at", ""), command);
    if (json_object_size(window) > 0)
        buf_format(module, "        window=%s,\n        ready=Ready(window=True),\n", match);
    buf_add_text(module, "    ),\n");
}

static void write_module(struct buf *module, const struct rendering *out, const char *class_name)
{
    AUTO_FREE char *packages = literal(json_from_words(words_list(&out->packages)));
    AUTO_FREE char *paths = literal(json_member(out->app->declaration, "paths"));
    buf_add_text(module, out->exported ? SEEDING_IMPORTS : "");
    buf_add_text(module,
                 "from agentenv_protocol.computer import " IMPORTED ", computer_app, linux\n");
    if (out->exported)
        buf_format(module, "\nPATHS = %s\n", paths);
    buf_format(
        module,
        "\n\n@computer_app(supports=[{\"os\": {\"type\": \"linux\", \"display\": [\"x11\"]}, "
        "\"arch\": [\"%s\"]}])\n"
        "@linux(\n    packages=Packages(apt=%s),\n",
        base_architecture(), packages);
    write_list(module, "sources", &out->sources);
    write_list(module, "downloads", &out->downloads);
    write_list(module, "run", &out->scripts);
    write_launch(module, out);
    buf_add_text(module, out->exported ? "    paths=PATHS,\n    skill=\"SKILL.md\",\n" : "");
    buf_format(module,
               ")\nclass %s(ComputerAppEnvironment):\n    \"\"\"The desktop entry %s.\"\"\"\n",
               class_name, *out->entry ? out->entry : out->app->name);
    buf_add_text(module, out->exported ? SEEDING_METHODS : "");
}

static char *class_name_of(const char *name)
{
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, isdigit((unsigned char)name[0]) ? "App" : "");
    for (const char *at = name; *at; at++)
        if (*at != '-')
            buf_format(&text, "%c", at == name || at[-1] == '-' ? toupper(*at) : *at);
    AUTO_FREE char *listed = xformat(", %s,", text.data);
    buf_add_text(&text, strstr(TAKEN_NAMES, listed) ? "App" : "");
    return buf_take(&text);
}

static void add_declarations(struct rendering *out)
{
    AUTO_FREE char *class_name = class_name_of(out->app->name);
    AUTO_FREE char *module = xformat("%s_app.py", out->app->name);
    for (char *dash; (dash = strchr(module, '-'));)
        *dash = '_';
    write_module(layer_input(&out->files, module), out, class_name);
    buf_format(layer_input(&out->files, "env.toml"),
               "type = \"computer_app\"\nmodule = \"%s:%s\"\ncomputer = \"" RENDER_BASE "\"\n"
               "driver = \"reference\"\n",
               module, class_name);
}

/* The task is the same in both formats. */
static bool copy_task(const struct bundle *bundle, const char *folder, struct error *err)
{
    struct layer top = {0};
    AUTO_FREE char *tasks = xformat("%s/tasks", bundle->folder);
    layer_input_path(&top, "tasks", tasks);
    bool copied = layer_stage(&top, folder, err);
    layer_free(&top);
    return copied;
}

static bool render_app(const struct bundle *bundle, bool exported, const char *app_folder,
                       struct error *err)
{
    const struct app *app = &bundle->apps[0];
    AUTO_FREE char *entry = xstrdup(json_get_text(app->declaration, "desktop_entry", ""));
    if (text_ends(entry, ".desktop"))
        *strrchr(entry, '.') = '\0';
    struct rendering out = {.app = app,
                            .install = json_object_get(app->declaration, "install"),
                            .entry = entry,
                            .exported = exported};

    const json_t *asked = json_object_get(json_object_get(out.install, "packages"), "apt");
    for (size_t i = 0; i < json_array_size(asked); i++)
        add_package(&out, json_string_value(json_array_get(asked, i)));
    add_package(&out, "libgtk-3-bin");
    add_package(&out, "dconf-cli");
    bool rendered = exported || add_rea(&out, bundle, err);
    add_source(&out);
    add_package_file(&out);
    rendered = rendered && add_portable(&out, err);
    if (*entry)
        add_entry(&out);
    add_declarations(&out);
    rendered = rendered && layer_stage(&out.files, app_folder, err);

    layer_free(&out.files);
    words_free(&out.packages);
    words_free(&out.sources);
    words_free(&out.downloads);
    words_free(&out.scripts);
    return rendered;
}

bool render_request(const struct bundle *bundle, const char *folder, struct error *err)
{
    AUTO_FREE char *app_folder = xformat("%s/envs/%s", folder, bundle->apps[0].name);
    return copy_task(bundle, folder, err) && render_app(bundle, false, app_folder, err);
}

bool render_can_export(const struct bundle *bundle)
{
    static const char *const lacking[] = {"python", "downloads", "run", "services"};
    const json_t *declaration = bundle->apps[0].declaration;
    const json_t *install = json_object_get(declaration, "install");
    for (size_t i = 0; i < COUNT_OF(lacking); i++) {
        const json_t *member = json_object_get(install, lacking[i]);
        if (json_is_string(member) || json_array_size(member) > 0)
            return false;
    }
    const json_t *launch = json_object_get(declaration, "launch");
    return bundle->count == 1 && launch && json_object_size(json_object_get(launch, "env")) == 0 &&
           text_matches(bundle->apps[0].name, "^[a-z0-9-]+$") &&
           json_array_size(json_object_get(install, "sources")) <= 1 &&
           json_array_size(json_object_get(install, "package_files")) <= 1;
}

bool render_export(const struct bundle *bundle, const char *app_folder, struct error *err)
{
    return render_app(bundle, true, app_folder, err);
}

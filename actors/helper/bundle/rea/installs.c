/* REA installs a downloaded app with a script. Any script that is not known here stays, and is run
 * in the build as agentenv would run it. */
#include "actors/helper/bundle/rea/translation.h"
#include "actors/helper/image/base.h"
#include "actors/runtime/files/tree.h"
#include "proto/limits.h"
#include "proto/text.h"

#define TARBALL_ENTRIES "applications"

/* The rest of the first line that begins so, up to one of `ends`; or NULL. The caller frees it. */
static char *find_value(const struct buf *text, const char *beginning, const char *ends)
{
    AUTO_FREE char *sought = xformat("\n%s", beginning);
    const char *found = strstr(buf_text(text), sought);
    return found ? xstrndup(found + strlen(sought), strcspn(found + strlen(sought), ends)) : NULL;
}

static bool only_installs_package(const struct buf *script)
{
    AUTO_FREE char *copy = xstrdup(buf_text(script));
    for (char *rest = copy, *line; (line = strsep(&rest, "\r\n"));)
        if (!text_matches(line, "^(#.*|set -eu|(dpkg -i|rm -f) '?vendor/[^ ';&|]+'?)?$"))
            return false;
    return strstr(buf_text(script), "\ndpkg -i ") != NULL;
}

static json_t *read_menu_name(int app_fd, const char *entry)
{
    AUTO_FREE char *path = xformat(TARBALL_ENTRIES "/%s.desktop", entry);
    AUTO_BUF struct buf text = {0}, name = {0};
    tree_read(app_fd, path, MIB, &text, NULL);
    AUTO_FREE char *escaped = find_value(&text, "Name=", "\r\n");
    for (const char *at = escaped; at && *at; at += text_starts(at, "\\\\") ? 2 : 1)
        buf_add(&name, at, 1);
    return name.size ? json_text(name.data) : NULL;
}

/* Gives the list of `install` that the file belongs in, or NULL. */
static const char *adopt_portable(int app_fd, const struct buf *script, const char *to,
                                  json_t *file, json_t *declaration)
{
    AUTO_FREE char *entry = find_value(script, "entry='", "'\n");
    AUTO_FREE char *program = find_value(script, "program='", "'\n");
    if (!entry || !text_is(to, program ? "vendor/app.tar" : "vendor/app.AppImage"))
        return NULL;
    JSON_PUT(declaration, {"desktop_entry", json_text(entry)});
    if (program)
        JSON_PUT(file, {"program", json_text(program)}, {"name", read_menu_name(app_fd, entry)});
    return program ? "tarballs" : "appimages";
}

void translation_adopt_install(struct translation *translation, int app_fd, json_t *declaration,
                               struct words *left_out)
{
    json_t *install = json_object_get(declaration, "install");
    const json_t *runs = json_object_get(install, "run"), *run;
    const json_t *downloads = json_object_get(install, "downloads");
    const json_t *download = json_array_get(downloads, 0);
    const char *name = json_get_text(json_array_get(runs, 0), "script", NULL), *list = NULL;
    AUTO_BUF struct buf scripts = {0};
    EACH_ITEM (run, runs)
        tree_read(app_fd, json_get_text(run, "script", ""), MIB, &scripts, NULL);

    json_auto_t *file = JSON_OBJECT(
        JSON_COPY(download, "url"), JSON_COPY(download, "sha256"),
        {"architecture", json_text(json_get_text(download, "arch", base_architecture()))});
    bool alone = json_array_size(runs) == 1 && json_array_size(downloads) == 1;
    if (alone && text_is(name, "install-package.sh") && only_installs_package(&scripts))
        list = "package_files";
    if (alone && text_is(name, "install-download.sh"))
        list =
            adopt_portable(app_fd, &scripts, json_get_text(download, "to", ""), file, declaration);
    if (!list) {
        translation->needs_python |= strstr(buf_text(&scripts), "python") != NULL;
        return;
    }
    words_add(left_out, name, TARBALL_ENTRIES);
    json_object_del(install, "run");
    json_object_del(install, "downloads");
    JSON_PUT(install, {list, JSON_ARRAY(json_incref(file))});
}

#include "actors/helper/bundle/named.h"

#include "actors/helper/bundle/key.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_SCRIPT_BYTES (16 * MIB)

static bool check_key(int dir_fd, const char *path, struct error *err)
{
    AUTO_BUF struct buf content = {0};
    AUTO_BUF struct buf packets = {0};
    return tree_read(dir_fd, path, LIMIT_KEY_FILE_BYTES, &content, err) &&
           (key_decode(&content, &packets, err) || error_prefix(err, "%s", path));
}

/* A byte-order mark or CRLF would break a script. What is not text is left as it is. */
static void make_plain(struct buf *text)
{
    if (strlen(buf_text(text)) != text->size)
        return;
    if (text_starts(text->data, UTF8_MARK))
        buf_drop_front(text, strlen(UTF8_MARK));
    size_t kept = 0;
    for (size_t i = 0; i < text->size; i++)
        if (text->data[i] != '\r' || text->data[i + 1] != '\n')
            text->data[kept++] = text->data[i];
    buf_truncate(text, kept);
}

static bool prepare_script(int dir_fd, const char *path, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    if (!tree_read(dir_fd, path, LIMIT_SCRIPT_BYTES, &text, err))
        return false;
    make_plain(&text);
    return file_write(dir_fd, path, text.data, text.size, 0755, err);
}

/* Options, paths and addresses can make pip run a package's code while it has the network. */
static bool is_plain_requirement(const char *line)
{
    return text_matches(line, "^[ \t]*([A-Za-z0-9][][A-Za-z0-9._,<>=!~*+;'\"() \t-]*)?"
                              "([ \t]*--hash=[a-z0-9]+:[0-9a-f]+)*[ \t]*(\\\\|#.*)?$") &&
           !text_matches(line, "^[^#]*\\.(zip|tar|t[gbxl]z|gz|bz2|xz|lz|lzma|whl)([^a-z0-9]|$)");
}

static bool check_requirements(int dir_fd, const char *path, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    if (!tree_read(dir_fd, path, MIB, &text, err))
        return false;
    make_plain(&text);
    if (strlen(buf_text(&text)) != text.size)
        return error_set(err, ERROR_INVALID_REQUEST, "%s must be saved as UTF-8.", path);
    int number = 1;
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n")); number++)
        if (!is_plain_requirement(line))
            return error_set(err, ERROR_INVALID_REQUEST,
                             "%s, line %d, must name a package of the index, such as "
                             "\"requests>=2\". Options, paths and addresses are not taken.",
                             path, number);
    return true;
}

static bool check_each(int dir_fd, const json_t *install, const char *list, const char *member,
                       bool (*check)(int dir_fd, const char *path, struct error *err),
                       struct error *err)
{
    const json_t *items = json_object_get(install, list);
    for (size_t i = 0; i < json_array_size(items); i++)
        if (!check(dir_fd, json_get_text(json_array_get(items, i), member, ""), err))
            return error_prefix(err, "install.%s[%zu].%s", list, i, member);
    return true;
}

/* `command` is a list of words, or a command line. Its program may well come with the install, so
 * one that is not in the bundle is no fault. */
static void prepare_program(int dir_fd, const json_t *command)
{
    const char *line = json_string_value(command);
    const char *first = line ? line : json_string_value(json_array_get(command, 0));
    if (!text_starts(first, "./"))
        return;
    AUTO_FREE char *path = xstrndup(first, strcspn(first, line ? " \t" : ""));
    struct stat status;
    if (fstatat(dir_fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode))
        prepare_script(dir_fd, path, NULL);
}

static void prepare_programs(int dir_fd, const json_t *declaration)
{
    const json_t *launch = json_object_get(declaration, "launch");
    const json_t *lists[] = {json_object_get(declaration, "ready_checks"),
                             json_object_get(json_object_get(declaration, "install"), "services")};
    prepare_program(dir_fd, json_object_get(launch, "command"));
    prepare_program(dir_fd, json_object_get(json_object_get(launch, "ready"), "command"));
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < json_array_size(lists[list]); i++)
            prepare_program(dir_fd, json_object_get(json_array_get(lists[list], i), "command"));
}

bool named_check(const struct app *app, struct error *err)
{
    const json_t *install = json_object_get(app->declaration, "install");
    const char *requirements = json_get_text(install, "python", NULL);
    AUTO_FD int app_fd = open(app->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int files_fd =
        tree_open(app_fd, json_get_text(install, "files", "."), O_RDONLY | O_DIRECTORY, err);
    if (files_fd < 0)
        return error_prefix(err, "install.files");
    if (requirements && !check_requirements(files_fd, requirements, err))
        return error_prefix(err, "install.python");
    prepare_programs(files_fd, app->declaration);
    return check_each(app_fd, install, "sources", "key", check_key, err) &&
           check_each(files_fd, install, "run", "script", prepare_script, err);
}

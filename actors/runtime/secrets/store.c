#include "actors/runtime/secrets/store.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/owned.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/walk.h"
#include "proto/text.h"

#define LONGEST_BYTES (4 * LIMIT_SECRET_CHARACTERS + 2)
#define LONGEST_HANDLE 63
#define MOST_NAMESAKES 1000

#define refuse(err, ...) error_null(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

/* Where REA has them, so that one store serves both. A remote owner has its own. */
static char *store_folder(void)
{
    if (environment_text(OWNED_SECRETS_VARIABLE))
        return xstrdup(environment_text(OWNED_SECRETS_VARIABLE));
    const char *config = environment_text("XDG_CONFIG_HOME");
    return text_starts(config, "/") ? xformat("%s/rea/build-secrets", config)
                                    : xformat("%s/.config/rea/build-secrets", places_home());
}

/* NULL unless it is text. */
static json_t *read_value(int fd)
{
    AUTO_BUF struct buf text = {0};
    while (text.size <= LONGEST_BYTES && fd_read_some(fd, &text, LONGEST_BYTES) > 0)
        continue;
    size_t start = text_starts(text.data, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    size_t end = text.size - (text_ends(text.data, "\r\n") ? 2 : text_ends(text.data, "\n"));
    return strlen(buf_text(&text)) == text.size ? json_stringn(buf_text(&text) + start, end - start)
                                                : NULL;
}

json_t *secret_read(const char *handle, struct error *err)
{
    AUTO_FREE char *folder = store_folder(), *path = xformat("%s/%s", folder, handle);
    struct stat status;
    if (lstat(folder, &status) == 0 && S_ISLNK(status.st_mode))
        return refuse(err, "The folder of secrets, %s, is a link. Put the folder itself there.",
                      folder);
    AUTO_FD int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return refuse(err, "There is no secret %s. Its owner must put it in %s, with mode 600.",
                      handle, path);
    if (fd < 0 && errno != ELOOP)
        return refuse(err, "The secret %s cannot be read from %s: %s.", handle, path,
                      strerror(errno));
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
        return refuse(err,
                      "The secret %s is refused: %s must be a regular file of the server's user, "
                      "and no link.",
                      handle, path);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return refuse(
            err, "The secret %s is refused, since others have access to it. Run `chmod 600 %s`.",
            handle, path);
    json_auto_t *value = read_value(fd);
    if (!value ||
        utf8_length(json_string_value(value), json_string_length(value)) > LIMIT_SECRET_CHARACTERS)
        return refuse(err, "The secret %s must be text in UTF-8, of at most %d characters.", handle,
                      LIMIT_SECRET_CHARACTERS);
    return json_incref(value);
}

json_t *secrets_read_all(void)
{
    AUTO_FREE char *folder = store_folder();
    AUTO_WORDS struct words handles = {0};
    AUTO_FD int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    json_t *all = json_array();
    file_list(folder_fd, ".", &handles, NULL);
    for (size_t i = 0; i < handles.count; i++) {
        AUTO_FD int fd = openat(folder_fd, handles.items[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        json_t *value = read_value(fd);
        if (value)
            json_array_append_new(
                all, JSON_OBJECT({"handle", json_text(handles.items[i])}, {"value", value}));
    }
    return all;
}

char *secret_keep(const char *handle, const char *value, bool *is_new, struct error *err)
{
    AUTO_FREE char *folder = store_folder();
    if (!file_make_folders(AT_FDCWD, folder, 0700, err))
        return NULL;
    for (int number = 1; number <= MOST_NAMESAKES; number++) {
        AUTO_FREE char *ending = number > 1 ? xformat("-%d", number) : xstrdup("");
        AUTO_FREE char *name =
            xformat("%.*s%s", LONGEST_HANDLE - (int)strlen(ending), handle, ending);
        AUTO_FREE char *path = xformat("%s/%s", folder, name);
        AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if ((*is_new = fd >= 0) ? !fd_write_all(fd, value, strlen(value)) : errno != EEXIST) {
            error_fill_errno(err, "write %s", path);
            if (*is_new)
                unlink(path);
            return NULL;
        }
        json_auto_t *held = secret_read(name, NULL);
        if (text_is(json_string_value(held), value))
            return TAKE(name);
    }
    return error_null(err, ERROR_RESOURCE, "%s has too many secrets named %s; remove the old ones",
                      folder, handle);
}

void secret_remove(const char *handle)
{
    AUTO_FREE char *folder = store_folder(), *path = xformat("%s/%s", folder, handle);
    unlink(path);
}

json_t *secrets_read_used(const char *folder)
{
    AUTO_FREE char *path = xformat("%s/" USED_SECRETS, folder);
    json_t *used = file_read_json(AT_FDCWD, path, NULL);
    return used ? used : json_array();
}

bool secrets_write_used(const char *folder, const json_t *used, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/" USED_SECRETS, folder), *text = json_show(used);
    return walk_make_parents(folder, USED_SECRETS, err) &&
           file_write(AT_FDCWD, path, text, strlen(text), 0600, err);
}

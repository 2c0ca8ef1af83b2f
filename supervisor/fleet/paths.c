#include "supervisor/fleet/paths.h"

#include <errno.h>
#include <stdio.h>

#include "actors/runtime/files/places.h"
#include "proto/evidence.h"
#include "proto/path.h"
#include "proto/text.h"

/* An absolute, plain path, with the links followed in as much of it as exists. */
static char *follow_links(const char *path)
{
    AUTO_FREE char *start = xstrdup(path), *real = NULL;
    while (*start && !(real = realpath(start, NULL)))
        *strrchr(start, '/') = '\0';
    return xformat("%s%s", real && !text_is(real, "/") ? real : "", path + strlen(start));
}

static bool is_plainly_below(const char *path, const char *folder)
{
    size_t size = text_is(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, size) == 0 && path[size] == '/' && !strstr(path + size, "/.");
}

/* Names that begin with a dot are drafts and uploads, but only at the top. */
char *paths_find_owned(const struct owner *owner, const char *name)
{
    AUTO_FREE char *clean = path_clean(name);
    if (!clean || !*clean || *clean == '.')
        return NULL;
    AUTO_FREE char *path = xformat("%s/%s", owner->files, clean), *real = follow_links(path);
    return path_within(real, owner->files) && !text_is(real, owner->files) ? TAKE(real) : NULL;
}

/* The operator may have allowed a folder, such as /tmp, that has some of these in it. */
static bool touches_what_others_own(const char *real)
{
    char *folders[] = {places_run(NULL), places_folder(CARREL_STATE_DIR),
                       places_folder(CARREL_CACHE_DIR)};
    bool touches = false;
    for (size_t i = 0; i < COUNT_OF(folders); free(folders[i++])) {
        AUTO_FREE char *folder = folders[i] ? follow_links(folders[i]) : NULL;
        touches |= folder && (path_within(real, folder) || path_within(folder, real));
    }
    return touches;
}

static char *find_allowed(const char *given)
{
    if (!setting_is_given(CARREL_HOST_DIRS))
        return NULL;
    AUTO_FREE char *plain = path_absolute(given), *real = follow_links(plain);
    AUTO_FREE char *list = xstrdup(setting_text(CARREL_HOST_DIRS));
    for (char *rest = list, *each; (each = strsep(&rest, ":"));) {
        AUTO_FREE char *folder = realpath(each, NULL);
        if (folder && is_plainly_below(real, folder) && !touches_what_others_own(real))
            return TAKE(real);
    }
    return NULL;
}

/* One refusal serves for all, so that it tells nothing of what the host has. */
static bool admit(const struct owner *owner, const char *name, json_t *value, struct error *err)
{
    const char *given = json_string_value(value);
    AUTO_FREE char *real = text_starts(given, ROUTE_FILES "/")
                               ? paths_find_owned(owner, given + strlen(ROUTE_FILES "/"))
                           : given[0] == '/' ? find_allowed(given)
                           : given[0] == '~' ? NULL
                                             : paths_find_owned(owner, given);
    AUTO_FREE char *path = real ? xformat("%s%s", real, text_ends(given, "/") ? "/" : "") : NULL;
    return (path && json_string_set(value, path) == 0) ||
           error_set(err, ERROR_INVALID_REQUEST,
                     "%s is \"%.200s\", which a remote client may not name. Give the path that "
                     "PUT " ROUTE_FILES " answered with; or for something new a plain name, such "
                     "as out.tar, and then GET " ROUTE_FILES
                     "/out.tar. The server's CARREL_HOST_DIRS can allow its own folders, less "
                     "hidden names.",
                     name, given);
}

static bool admit_below(const struct owner *owner, const struct field *field, json_t *value,
                        bool *any, struct error *err)
{
    *any |= field->on_host;
    if (field->on_host && json_is_string(value))
        return admit(owner, field->name, value, err);
    for (const struct field *member = field->members; member && member->name; member++)
        if (!admit_below(owner, member, json_object_get(value, member->name), any, err))
            return false;
    for (size_t i = 0; field->item && i < json_array_size(value); i++)
        if (!admit_below(owner, field->item, json_array_get(value, i), any, err))
            return false;
    return true;
}

bool paths_admit(const struct owner *owner, const struct op *op, json_t *arguments, bool *any,
                 struct error *err)
{
    return !owner_is_remote(owner) || admit_below(owner, &op->arguments, arguments, any, err);
}

void paths_publish(const struct owner *owner, struct buf *result)
{
    const char *rest = buf_text(result), *found;
    struct buf published = {0};
    for (; (found = strstr(rest, owner->files)); rest = found + strlen(owner->files)) {
        buf_add(&published, rest, (size_t)(found - rest));
        buf_add_text(&published, ROUTE_FILES);
    }
    if (published.size == 0)
        return;
    buf_add_text(&published, rest);
    buf_free(result);
    *result = published;
}

void paths_take_evidence(const struct owner *owner, const char *computer_id, json_t *result)
{
    if (!owner_is_remote(owner) || !json_get_text(result, "evidence", NULL))
        return;
    AUTO_FREE char *state = places_folder(CARREL_STATE_DIR);
    AUTO_FREE char *name = xformat("/%s" EVIDENCE_ARCHIVE_ENDING, computer_id);
    AUTO_FREE char *from = xformat("%s/" EVIDENCE_FOLDER "%s", state, name);
    AUTO_FREE char *to = xformat("%s%s", owner->files, name);
    if (rename(from, to) == 0) {
        JSON_PUT(result, {"evidence", json_format(ROUTE_FILES "%s", name)});
        return;
    }
    json_t *problem =
        json_format("the archive cannot be downloaded, but stays on the server as %s: %s", from,
                    strerror(errno));
    json_object_del(result, "evidence");
    json_object_update_missing_new(result, JSON_OBJECT({"evidence_problems", json_array()}));
    json_array_append_new(json_object_get(result, "evidence_problems"), problem);
}

/* GET /files and DELETE /files/ID. The disk is touched off the loop. */
#include <sys/stat.h>

#include <event2/http.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/owned.h"
#include "actors/runtime/loop/offload.h"
#include "proto/settings.h"
#include "supervisor/fleet/paths.h"
#include "supervisor/front/http/routes.h"

struct chore {
    struct connection *connection; /* NULL once it has gone */
    char *path;
    json_t *answer; /* NULL after a failure */
    struct error err;
};

char *routes_find_file(const struct visit *visit)
{
    size_t size = 0;
    AUTO_FREE char *given = xstrndup(visit->rest, strcspn(visit->rest, "?"));
    AUTO_FREE char *name = xcheck(evhttp_uridecode(given, false, &size));
    AUTO_FREE char *path =
        strlen(name) == size ? paths_find_owned(&visit->bearer.account->owner, name) : NULL;
    if (path && file_exists(AT_FDCWD, path))
        return TAKE(path);
    connection_refuse(visit->connection, HTTP_STATUS_NOT_FOUND,
                      "This token has no such file. GET " ROUTE_FILES " lists those that it has.");
    return NULL;
}

static void on_input(void *chore)
{
    buf_free(&connection_request(((struct chore *)chore)->connection)->body);
}

static void on_gone(void *chore)
{
    ((struct chore *)chore)->connection = NULL;
}

static void on_done(void *arg)
{
    AUTO_FREE struct chore *chore = arg;
    if (chore->connection && chore->answer)
        connection_reply_json(chore->connection, HTTP_STATUS_OK, TAKE(chore->answer));
    else if (chore->connection)
        connection_refuse(chore->connection, HTTP_STATUS_INTERNAL_SERVER_ERROR, "The server %s.",
                          chore->err.text);
    json_decref(chore->answer);
    free(chore->path);
}

/* Takes the path. */
static void begin(const struct visit *visit, loop_fn *work, char *path)
{
    struct chore *chore = xalloc(sizeof(*chore));
    *chore = (struct chore){visit->connection, path};
    connection_attach(visit->connection, (struct responder){chore, on_input, on_gone});
    offload(work, on_done, chore);
}

static void list(void *arg)
{
    struct chore *chore = arg;
    AUTO_WORDS struct words names = {0};
    int64_t quota_mib;
    if (!file_list(AT_FDCWD, chore->path, &names, &chore->err) ||
        !setting_number(CARREL_OWNER_FILES_MIB, &quota_mib, &chore->err))
        return;
    json_t *rows = json_array();
    uint64_t total = 0;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", chore->path, names.items[i]);
        struct stat status;
        if (names.items[i][0] == '.' || lstat(path, &status) < 0)
            continue;
        uint64_t room = owned_measure(path);
        bool folder = S_ISDIR(status.st_mode);
        total += room;
        json_array_append_new(
            rows, JSON_OBJECT({"id", json_text(names.items[i])},
                              {"path", json_format(ROUTE_FILES "/%s", names.items[i])},
                              {"folder", json_boolean(folder)},
                              {"bytes", json_integer(folder ? (json_int_t)room : status.st_size)}));
    }
    chore->answer = JSON_OBJECT({"files", rows}, {"used_bytes", json_integer((json_int_t)total)},
                                {"quota_bytes", json_integer(quota_mib * (json_int_t)MIB)});
}

void serve_listing(const struct visit *visit)
{
    begin(visit, list, xstrdup(visit->bearer.account->owner.files));
}

static void remove_tree(void *arg)
{
    struct chore *chore = arg;
    if (file_remove_tree(AT_FDCWD, chore->path, &chore->err))
        chore->answer = JSON_OBJECT({"removed", json_true()});
}

void serve_removal(const struct visit *visit)
{
    /* Inside a folder the name could be a link, whose target would go in its place. */
    if (strchr(visit->rest, '/') || strcasestr(visit->rest, "%2f")) {
        connection_refuse(visit->connection, HTTP_STATUS_NOT_FOUND,
                          "Only what GET " ROUTE_FILES " lists can be removed, and only whole.");
        return;
    }
    char *path = routes_find_file(visit);
    if (path)
        begin(visit, remove_tree, path);
}

#include "actors/guest/driver/graded.h"

#include <errno.h>
#include <unistd.h>

#include "actors/guest/protocol/extension.h"
#include "actors/guest/protocol/reply.h"
#include "actors/guest/system/seed.h"
#include "actors/guest/x11/idle.h"
#include "actors/guest/x11/window.h"
#include "proto/app/task.h"
#include "proto/path.h"
#include "proto/text.h"

#define LARGEST_GRADED_BYTES (64 * MIB)

static const char *const endings[] = {"", "-wal", "-journal"};

static bool add_documents(struct words *paths, struct error *err)
{
    AUTO_SEED struct seed seed = {0};
    if (!seed_fetch(&seed, err))
        return false;
    for (const struct seed_entry *entry = seed.entries; entry < seed.entries + seed.count; entry++)
        if (entry->item.kind == LISTING_FILE && task_is_document(entry->item.path))
            words_add(paths, entry->item.path);
    return true;
}

bool graded_list_paths(const json_t *wanted, struct words *paths, struct error *err)
{
    AUTO_WORDS struct words files = {0};
    json_to_words(json_object_get(wanted, "files"), &files);
    if (json_get_bool(wanted, "documents") && !add_documents(&files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FREE char *clean = path_clean(files.items[i]);
        if (!text_is(clean, files.items[i]))
            return error_set(err, ERROR_INVALID_ARGUMENT, "%s is not a plain path", files.items[i]);
        for (size_t k = 0; k < (*clean ? COUNT_OF(endings) : 1); k++)
            words_format(paths, "%s%s", clean, endings[k]);
    }
    return true;
}

static const char *find_obstacle(const char *full, const struct stat *status)
{
    if (S_ISLNK(status->st_mode))
        return "it is a link, or lies behind one, and no link is followed";
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        return "it is a socket, a pipe or a device";
    if (access(full, S_ISDIR(status->st_mode) ? X_OK : R_OK) < 0)
        return "its permissions forbid reading it";
    return status->st_size > (off_t)LARGEST_GRADED_BYTES ? "it is over 64 MiB" : NULL;
}

struct gathering {
    struct tree_reader *reader;
    json_t *listed, *unreadable;
};

/* Adds the folders on the way, and then the file. */
static bool gather(const struct gathering *all, const char *path, struct error *err)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *part = xstrndup(path, (size_t)(end - path));
        AUTO_FREE char *full = xformat(COMPUTER_HOME "/%s", part);
        struct stat status;
        bool found = lstat(full, &status) == 0;
        if (!found && (errno == ENOENT || errno == ENOTDIR))
            return true;
        const char *obstacle = found ? find_obstacle(full, &status) : strerror(errno);
        if (obstacle) {
            json_object_set_new(all->unreadable, path, json_text(obstacle));
            return true;
        }
        if (json_object_get(all->listed, part))
            continue;
        json_object_set_new_nocheck(all->listed, part, json_true());
        if (!tree_reader_add(all->reader, part, &status, err))
            return false;
    }
    return true;
}

/* A database is not whole without its log. */
static void spread_to_databases(json_t *unreadable, const struct words *paths)
{
    for (size_t i = 0; i + COUNT_OF(endings) <= paths->count; i += COUNT_OF(endings))
        for (size_t k = 1; k < COUNT_OF(endings); k++)
            if (json_object_get(unreadable, paths->items[i + k]) &&
                !json_object_get(unreadable, paths->items[i]))
                json_object_set_new(unreadable, paths->items[i],
                                    json_format("its %s file cannot be read", endings[k]));
}

json_t *graded_list(const json_t *wanted, struct tree_reader *reader, struct error *err)
{
    AUTO_WORDS struct words paths = {0};
    json_auto_t *listed = json_object(), *unreadable = json_object();
    tree_reader_open(reader, COMPUTER_HOME);
    bool gathered = graded_list_paths(wanted, &paths, err) && tree_reader_add_top(reader, err);
    for (size_t i = 0; gathered && i < paths.count; i++)
        gathered = gather(&(struct gathering){reader, listed, unreadable}, paths.items[i], err);
    spread_to_databases(unreadable, &paths);
    return gathered ? JSON_OBJECT({"unreadable", json_incref(unreadable)}) : NULL;
}

/* No program can set this time back. A file that has gone shows in the time of its folder. */
static int64_t read_change_us(const char *path, bool or_its_folders)
{
    AUTO_FREE char *full = xformat(COMPUTER_HOME "/%s", path);
    struct stat status;
    while (lstat(full, &status) < 0) {
        if (!or_its_folders || !strchr(full, '/'))
            return 0;
        *strrchr(full, '/') = '\0';
    }
    return status.st_ctim.tv_sec * 1000000 + status.st_ctim.tv_nsec / 1000;
}

struct watching {
    struct exchange *exchange;
    struct idle_wait idle;
    struct words paths;
};

static void end(struct watching *watching, json_t *answer)
{
    idle_wait_stop(&watching->idle);
    exchange_reply_json(watching->exchange, HTTP_OK, answer);
    words_free(&watching->paths);
    free(watching);
}

static void on_idle(void *arg, bool idle)
{
    struct watching *watching = arg;
    int64_t latest_us = 0;
    for (size_t i = 0; i < watching->paths.count; i++)
        latest_us =
            MAX(latest_us, read_change_us(watching->paths.items[i], i % COUNT_OF(endings) == 0));
    end(watching,
        JSON_OBJECT({"idle", json_boolean(idle)},
                    {"unchanged_ms", json_integer((loop_epoch_us() - latest_us) / 1000)}));
}

static void on_hangup(void *watching)
{
    end(watching, json_object());
}

static void serve_stillness(struct exchange *exchange, const json_t *params)
{
    struct error err = {0};
    AUTO_FREE struct watching *watching = xalloc(sizeof(*watching));
    watching->exchange = exchange;
    if (!graded_list_paths(params, &watching->paths, &err) || !x11_open(&err)) {
        words_free(&watching->paths);
        reply_error(exchange, &err);
        return;
    }
    idle_wait_start(&watching->idle, window_focused(), json_get_int(params, "wait_ms", 1), on_idle,
                    watching);
    exchange_on_hangup(exchange, on_hangup, TAKE(watching));
}

static const struct method methods[] = {
    {"stillness",
     .params = FIELDS({"files", FIELD_LIST, ITEM(FIELD_TEXT, AT_LEAST(1))},
                      {"documents", FIELD_BOOL}, {"wait_ms", FIELD_INT, BETWEEN(1, LIMIT_WAIT_MS)}),
     .serve = serve_stillness},
    {0},
};

void graded_open(void)
{
    extension_add_own(methods);
}

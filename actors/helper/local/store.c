#include "actors/helper/local/store.h"

#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "actors/helper/image/fingerprint.h"
#include "actors/helper/image/layer.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/local/ids.h"
#include "actors/helper/progress.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "proto/text.h"

#define WORK_PREFIX "carrel-"
#define PINS "pins"
#define CHECKED "checked" /* its time is that of the last whole check */
#define WHOLE_CHECK_EVERY_S 60

char *store_path(const char *area, const char *key)
{
    AUTO_FREE char *cache = places_folder(CARREL_CACHE_DIR);
    if (!key)
        return xformat("%s/%s", cache, area);
    return xformat("%s/%s/%s%s", cache, area, text_is(area, "layers") ? "" : WORK_PREFIX, key);
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Whoever had the lock before us may have moved or removed the folder. */
static bool is_still_at(int fd, const char *path)
{
    struct stat held, named;
    return fstat(fd, &held) == 0 && lstat(path, &named) == 0 && held.st_ino == named.st_ino;
}

/* Pruning holds its lock for one rename, so this does not block for long. */
int store_hold(const char *folder)
{
    AUTO_FD int fd = open_folder(folder);
    if (fd < 0 || flock(fd, LOCK_SH) < 0 || !is_still_at(fd, folder))
        return -1;
    utimensat(fd, STORE_RECORD, NULL, 0);
    return fd_take(&fd);
}

static json_t *read_record(const char *folder)
{
    AUTO_FREE char *path = xformat("%s/" STORE_RECORD, folder);
    json_auto_t *record = file_read_json(AT_FDCWD, path, NULL);
    bool whole = json_get_text(record, "base", NULL) && json_get_text(record, "content", NULL) &&
                 json_object_get(record, "bytes");
    return whole ? json_incref(record) : NULL;
}

bool store_write_record(const char *folder, json_t *facts, struct error *err)
{
    json_auto_t *record = facts;
    struct fingerprint fingerprint;
    AUTO_FREE char *files = xformat("%s/" STORE_FILES, folder);
    AUTO_FREE char *path = xformat("%s/" STORE_RECORD, folder);
    if (fingerprint_take(files, true, &fingerprint))
        JSON_PUT(record, {"fingerprint", json_string(fingerprint.whole)},
                 {"outline", json_string(fingerprint.outline)});
    return file_write_json(AT_FDCWD, path, record, err);
}

/* A whole check takes as much of a processor as the rest of a start. */
static bool was_checked_lately(const char *stamp)
{
    struct stat status;
    return stat(stamp, &status) == 0 && llabs(time(NULL) - status.st_mtime) < WHOLE_CHECK_EVERY_S;
}

static bool is_as_built(const char *folder, json_t *record, enum store_check check)
{
    AUTO_FREE char *files = xformat("%s/" STORE_FILES, folder);
    AUTO_FREE char *stamp = xformat("%s/" CHECKED, folder);
    if (!json_object_get(record, "outline")) { /* the first release kept none */
        store_write_record(folder, json_incref(record), NULL);
        return true;
    }
    bool whole = check == STORE_CHECK_WHOLE || !was_checked_lately(stamp);
    struct fingerprint found;
    if (!fingerprint_take(files, whole, &found))
        return true;
    if (!whole)
        return text_is(found.outline, json_get_text(record, "outline", ""));
    if (!text_is(found.whole, json_get_text(record, "fingerprint", "")))
        return false;
    file_write(AT_FDCWD, stamp, "", 0, 0644, NULL);
    return true;
}

void store_doubt(const char *folder)
{
    AUTO_FREE char *stamp = xformat("%s/" CHECKED, folder);
    unlink(stamp);
}

bool store_is_intact(const char *folder, enum store_check check)
{
    struct stat status;
    AUTO_FREE char *files = xformat("%s/" STORE_FILES, folder);
    errno = 0;
    json_auto_t *record = read_record(folder);
    if (!record)
        return errno == EMFILE || errno == ENFILE || errno == ENOMEM; /* we cannot tell */
    if (stat(files, &status) < 0 || !S_ISDIR(status.st_mode))
        return false;
    return check == STORE_CHECK_PRESENT || is_as_built(folder, record, check);
}

/* They are private: layers hold setuid programs, and builds the host's credentials. */
static bool make_areas(struct error *err)
{
    static const char *const areas[] = {"layers", "building", "downloads"};
    for (size_t i = 0; i < COUNT_OF(areas); i++) {
        AUTO_FREE char *path = store_path(areas[i], NULL);
        if (!file_make_folders(AT_FDCWD, path, 0700, err))
            return error_prefix(err, "The image cache (CARREL_CACHE_DIR) cannot be used");
    }
    return true;
}

/* It becomes a build's folder, which a sweep can claim only when no hold on it is left. */
bool store_discard(const char *folder, int hold_fd, struct error *err)
{
    char key[LAYER_KEY_DIGITS + 1];
    text_random_hex(key, LAYER_KEY_DIGITS);
    AUTO_FREE char *bin = store_path("building", key);
    return make_areas(err) &&
           (!is_still_at(hold_fd, folder) || rename(folder, bin) == 0 || errno == ENOENT ||
            error_errno(err, "take the damaged layer %s out of the cache", folder));
}

int store_claim(const char *key, const char *waiting_for, struct error *err)
{
    AUTO_FREE char *path = store_path("building", key);
    while (make_areas(err) && file_make_folders(AT_FDCWD, path, 0755, err)) {
        AUTO_FD int fd = open_folder(path);
        if (fd < 0 && errno == ENOENT)
            continue;
        if (fd < 0) {
            error_fill_errno(err, "open %s", path);
            break;
        }
        if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
            if (!waiting_for)
                break;
            progress_phase("Waiting for another build of %s", waiting_for);
            if (!lifeline_wait_lock(fd, LOCK_EX, err))
                break;
        }
        if (is_still_at(fd, path))
            return fd_take(&fd);
    }
    return -1;
}

void store_release(const char *key, int *claim_fd)
{
    AUTO_FREE char *path = store_path("building", key);
    ids_remove_tree(path, NULL);
    fd_close(claim_fd);
}

static void list_keys(const char *folder, const char *prefix, struct words *keys)
{
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++)
        if (text_starts(names.items[i], prefix) && layer_is_key(names.items[i] + strlen(prefix)))
            words_add(keys, names.items[i] + strlen(prefix));
}

/* Whether it belongs to the root of our images, whom no file of the user's does. */
static bool is_of_an_image(const char *folder, const char *name)
{
    struct ids first;
    struct stat status;
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    return lstat(path, &status) == 0 && status.st_uid != geteuid() && ids_first(&first, NULL) &&
           status.st_uid == first.uid;
}

static void list_layers(const char *folder, struct words *keys)
{
    AUTO_WORDS struct words all = {0};
    list_keys(folder, "", &all);
    for (size_t i = 0; i < all.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", folder, all.items[i]);
        AUTO_FD int fd = open_folder(path);
        json_auto_t *record = fd < 0 ? NULL : read_record(path);
        if (record || (fd >= 0 && is_of_an_image(path, STORE_FILES)))
            words_add(keys, all.items[i]);
    }
}

void store_sweep(void)
{
    AUTO_FREE char *area = store_path("building", NULL);
    AUTO_WORDS struct words keys = {0};
    list_keys(area, WORK_PREFIX, &keys);
    for (size_t i = 0; i < keys.count; i++) {
        int claim_fd = store_claim(keys.items[i], NULL, NULL);
        if (claim_fd >= 0)
            store_release(keys.items[i], &claim_fd);
    }
}

/* The first release named these by their bare keys. An ordinary user cannot remove them by hand. */
static void prune_unprefixed(const char *area_name, const char *telltale)
{
    AUTO_FREE char *area = store_path(area_name, NULL);
    AUTO_FREE char *builds = store_path("building", NULL);
    AUTO_WORDS struct words keys = {0};
    list_keys(area, "", &keys);
    for (size_t i = 0; i < keys.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", area, keys.items[i]);
        AUTO_FREE char *build = xformat("%s/%s", builds, keys.items[i]);
        AUTO_FD int claim_fd = open_folder(build);
        if (is_of_an_image(path, telltale) &&
            (claim_fd < 0 || flock(claim_fd, LOCK_EX | LOCK_NB) == 0))
            ids_remove_tree(path, NULL);
    }
}

static json_t *describe(const char *folder, const char *key, const char *parent, bool in_use)
{
    AUTO_FREE char *path = xformat("%s/" STORE_RECORD, folder);
    json_auto_t *record = file_read_json(AT_FDCWD, path, NULL);
    struct stat status = {0};
    stat(path, &status);
    return JSON_OBJECT({"id", json_text(key)}, {"parent", json_string(parent)},
                       {"base", json_text(json_get_text(record, "base", "?"))},
                       {"content", json_text(json_get_text(record, "content", "?"))},
                       {"bytes", json_integer(json_get_int(record, "bytes", 0))},
                       {"used", json_text(text_timestamp(status.st_mtime * 1000000, 3).text)},
                       {"in_use", json_boolean(in_use)});
}

/* A pin is a link, and is taken out once it leads nowhere. */
static bool is_pinned(int layer_fd)
{
    AUTO_FD int fd = openat(layer_fd, PINS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_WORDS struct words names = {0};
    file_list(fd, ".", &names, NULL);
    bool pinned = false;
    for (size_t i = 0; i < names.count; i++) {
        if (faccessat(fd, names.items[i], F_OK, 0) == 0)
            pinned = true;
        else
            unlinkat(fd, names.items[i], 0);
    }
    return pinned;
}

void store_pin(const char *folder, const char *path)
{
    AUTO_FD int fd = open_folder(folder);
    char name[sizeof(PINS) + LAYER_KEY_DIGITS + 1] = PINS "/";
    text_random_hex(name + sizeof(PINS), LAYER_KEY_DIGITS);
    is_pinned(fd);
    mkdirat(fd, PINS, 0700);
    (void)!symlinkat(path, fd, name);
}

static bool is_in_use(const char *folder)
{
    AUTO_FD int fd = open_folder(folder);
    return fd >= 0 && (flock(fd, LOCK_EX | LOCK_NB) < 0 || is_pinned(fd));
}

static void list_below(const char *folder, const char *parent, json_t *rows)
{
    AUTO_WORDS struct words keys = {0};
    list_layers(folder, &keys);
    for (size_t i = 0; i < keys.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", folder, keys.items[i]);
        json_array_append_new(rows, describe(path, keys.items[i], parent, is_in_use(path)));
        list_below(path, keys.items[i], rows);
    }
}

bool store_list(json_t *rows, UNUSED struct error *err)
{
    AUTO_FREE char *area = store_path("layers", NULL);
    list_below(area, NULL, rows);
    return true;
}

/* Whoever uses a layer holds all those below it too, so a free one has only free ones above. */
static bool move_if_free(const char *folder, const char *destination)
{
    AUTO_FD int fd = open_folder(folder);
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && is_still_at(fd, folder) &&
           !is_pinned(fd) && rename(folder, destination) == 0;
}

static void prune_below(const char *folder, const char *parent, const char *bin, json_t *rows)
{
    AUTO_WORDS struct words keys = {0};
    list_layers(folder, &keys);
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        AUTO_FREE char *path = xformat("%s/%s", folder, key);
        AUTO_FREE char *moved = xformat("%s/%s", bin, key);
        if (move_if_free(path, moved)) {
            json_array_append_new(rows, describe(moved, key, parent, false));
            list_below(moved, key, rows);
        } else {
            prune_below(path, key, bin, rows);
        }
    }
}

static bool prune_downloads(json_t *rows, struct error *err)
{
    AUTO_FREE char *area = store_path("downloads", NULL);
    AUTO_WORDS struct words keys = {0};
    list_keys(area, WORK_PREFIX, &keys);
    bool pruned = true;
    for (size_t i = 0; pruned && i < keys.count; i++) {
        int claim_fd = store_claim(keys.items[i], NULL, NULL);
        if (claim_fd < 0)
            continue;
        uint64_t bytes = 0;
        AUTO_FREE char *path = store_path("downloads", keys.items[i]);
        pruned = ids_measure(path, &bytes, err) && ids_remove_tree(path, err);
        store_release(keys.items[i], &claim_fd);
        if (pruned)
            json_array_append_new(
                rows, JSON_OBJECT({"id", json_text(keys.items[i])},
                                  {"content", json_string("downloads of an unfinished build")},
                                  {"bytes", json_integer((json_int_t)bytes)}));
    }
    return pruned;
}

/* Layers are first moved into a folder that counts as a build, so a sweep finishes the work if
 * we are killed. */
bool store_prune(json_t *rows, struct error *err)
{
    AUTO_FREE char *area = store_path("layers", NULL);
    if (!file_exists(AT_FDCWD, area))
        return true;
    store_sweep();
    prune_unprefixed("building", "scratch");
    prune_unprefixed("downloads", ".");
    char key[LAYER_KEY_DIGITS + 1];
    text_random_hex(key, LAYER_KEY_DIGITS);
    if (!prune_downloads(rows, err))
        return false;
    AUTO_FD int claim_fd = store_claim(key, "the cache", err);
    if (claim_fd < 0)
        return false;
    AUTO_FREE char *bin = store_path("building", key);
    prune_below(area, NULL, bin, rows);
    return ids_remove_tree(bin, err);
}

#include "actors/runtime/files/shelf.h"

#include <errno.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/walk.h"
#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/text.h"

#define RANDOM_DIGITS 16
#define DISK_BLOCK_BYTES 512

/* Users may keep their own things in the cache. */
static bool is_name(const char *name)
{
    return text_matches(name, "^(snap|warm-[0-9a-f]{24})-[0-9a-f]{16}$");
}

/* Whoever had the lock before us may have removed the folder. */
static int lock(const char *folder, int how)
{
    struct stat held, named;
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || flock(fd, how) < 0 || fstat(fd, &held) < 0 || lstat(folder, &named) < 0)
        return -1;
    errno = ENOENT;
    return held.st_ino == named.st_ino ? fd_take(&fd) : -1;
}

static void remove_if_unwanted(const char *folder, int how)
{
    AUTO_FREE char *record = xformat("%s/" SHELF_RECORD, folder);
    AUTO_FD int fd = file_exists(AT_FDCWD, record) ? -1 : lock(folder, how);
    if (fd >= 0 && !file_exists(fd, SHELF_RECORD))
        file_remove_tree(AT_FDCWD, folder, NULL);
}

static void take(struct kept *kept, char *folder, int hold_fd)
{
    *kept = (struct kept){folder, strrchr(folder, '/') + 1, hold_fd};
}

bool shelf_begin(const char *shelf, const char *prefix, struct kept *kept, struct error *err)
{
    shelf_tidy(shelf);
    for (;;) { /* another's tidying may come between the two steps */
        char digits[RANDOM_DIGITS + 1];
        text_random_hex(digits, RANDOM_DIGITS);
        AUTO_FREE char *folder = xformat("%s/%s-%s", shelf, prefix, digits);
        if (mkdir(folder, 0700) < 0)
            return error_errno(err, "make %s", folder);
        int fd = lock(folder, LOCK_SH);
        if (fd >= 0)
            take(kept, TAKE(folder), fd);
        if (fd >= 0 || errno != ENOENT)
            return fd >= 0 || error_errno(err, "lock %s", folder);
    }
}

struct survey {
    int64_t bytes;
    uint64_t stamp;
};

/* No write, and no cut, leaves a file's time of change as it was. */
static enum walk_step survey_entry(void *arg, const struct walk_entry *entry,
                                   UNUSED struct error *err)
{
    struct survey *survey = arg;
    const struct stat *status = &entry->status;
    if (text_is(entry->path, SHELF_RECORD))
        return WALK_ON;
    const int64_t facts[] = {status->st_size, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        survey->stamp = (survey->stamp ^ (uint64_t)facts[i]) * 0x100000001b3U;
    survey->bytes += status->st_blocks * DISK_BLOCK_BYTES;
    return WALK_ON;
}

bool shelf_is_intact(const struct kept *kept)
{
    struct survey survey = {0};
    return walk_tree(kept->folder, "", survey_entry, &survey, NULL) &&
           json_get_int(kept->record, "stamp", -1) == (int64_t)(survey.stamp >> 1);
}

/* Gives the bytes that it freed. */
static int64_t evict(const char *shelf, json_t *records)
{
    size_t oldest = 0;
    for (size_t i = 1; i < json_array_size(records); i++)
        if (json_get_number(json_array_get(records, i), "used_s", 0) <
            json_get_number(json_array_get(records, oldest), "used_s", 0))
            oldest = i;
    const json_t *record = json_array_get(records, oldest);
    int64_t bytes = json_get_int(record, "bytes", 0);
    shelf_drop(shelf, json_get_text(record, "name", ""));
    json_array_remove(records, oldest);
    return bytes;
}

static bool find_room(const char *shelf, int64_t bytes, enum shelf_fullness when_full,
                      struct error *err)
{
    int64_t cap_mib, others = 0;
    if (!setting_number(CARREL_SNAPSHOT_MIB, &cap_mib, err))
        return false;
    int64_t room = cap_mib * (int64_t)MIB - bytes;
    json_auto_t *records = shelf_list(shelf);
    for (size_t i = 0; i < json_array_size(records); i++)
        others += json_get_int(json_array_get(records, i), "bytes", 0);
    while (when_full == SHELF_EVICTS && room >= 0 && others > room)
        others -= evict(shelf, records);
    return others <= room ||
           error_set(err, ERROR_RESOURCE,
                     "it has %.1f MiB and the others have %.1f, which is over the limit of %lld in "
                     "all. %s CARREL_SNAPSHOT_MIB",
                     (double)bytes / MIB, (double)others / MIB, (long long)cap_mib,
                     room >= 0 ? "Close one with close_build_computer, or raise" : "Raise");
}

/* The shelf's own lock may be its server's, so commits take turns by that of a file. */
bool shelf_commit(struct kept *kept, json_t *facts, enum shelf_fullness when_full,
                  struct error *err)
{
    struct survey survey = {0};
    if (!walk_tree(kept->folder, "", survey_entry, &survey, err))
        return false;
    AUTO_FREE char *shelf = xstrndup(kept->folder, (size_t)(kept->name - kept->folder - 1));
    AUTO_FD int turn_fd = openat(kept->hold_fd, "../.turn", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (turn_fd < 0 || flock(turn_fd, LOCK_EX) < 0)
        return error_errno(err, "lock %s", shelf);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    json_auto_t *record =
        JSON_PUT(json_copy(facts), {"bytes", json_integer(survey.bytes)},
                 {"stamp", json_integer((json_int_t)(survey.stamp >> 1))},
                 {"made_s", json_real((double)now.tv_sec + (double)now.tv_nsec / 1e9)});
    if (!find_room(shelf, survey.bytes, when_full, err) ||
        !file_write_json(kept->hold_fd, SHELF_RECORD, record, err))
        return false;
    kept->record = json_incref(record);
    return true;
}

bool shelf_hold(const char *shelf, const char *name, struct kept *kept)
{
    char *folder = shelf && is_name(name) ? xformat("%s/%s", shelf, name) : NULL;
    if (!folder)
        return false;
    take(kept, folder, lock(folder, LOCK_SH));
    errno = 0;
    kept->record = file_read_json(kept->hold_fd, SHELF_RECORD, NULL);
    if (kept->record) {
        utimensat(kept->hold_fd, SHELF_RECORD, NULL, 0);
        return true;
    }
    if (errno == 0) /* it was read, and is not JSON */
        unlinkat(kept->hold_fd, SHELF_RECORD, 0);
    shelf_release(kept);
    return false;
}

void shelf_hold_again(const struct kept *held, struct kept *kept)
{
    take(kept, xstrdup(held->folder), lock(held->folder, LOCK_SH));
    kept->record = json_incref(held->record);
}

void shelf_release(struct kept *kept)
{
    if (!kept->folder)
        return;
    fd_close(&kept->hold_fd);
    remove_if_unwanted(kept->folder, LOCK_EX | LOCK_NB);
    free(kept->folder);
    json_decref(kept->record);
    *kept = (struct kept){0};
}

bool shelf_drop(const char *shelf, const char *name)
{
    AUTO_FREE char *folder = xformat("%s/%s", shelf, name);
    AUTO_FREE char *record = xformat("%s/" SHELF_RECORD, folder);
    if (!is_name(name) || unlink(record) < 0)
        return false;
    remove_if_unwanted(folder, LOCK_EX | LOCK_NB);
    return true;
}

static void list_names(const char *shelf, struct words *names)
{
    AUTO_WORDS struct words all = {0};
    file_list(AT_FDCWD, shelf, &all, NULL);
    for (size_t i = 0; i < all.count; i++)
        if (is_name(all.items[i]))
            words_add(names, all.items[i]);
}

json_t *shelf_list(const char *shelf)
{
    json_t *records = json_array();
    AUTO_WORDS struct words names = {0};
    list_names(shelf, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct stat status;
        AUTO_FREE char *path = xformat("%s/%s/" SHELF_RECORD, shelf, names.items[i]);
        if (stat(path, &status) < 0)
            continue;
        json_t *record = file_read_json(AT_FDCWD, path, NULL);
        record = JSON_PUT(record ? record : json_object(), {"name", json_text(names.items[i])},
                          {"used_s", json_real((double)status.st_mtim.tv_sec +
                                               (double)status.st_mtim.tv_nsec / 1e9)});
        size_t at = json_array_size(records);
        while (at > 0 && json_get_number(json_array_get(records, at - 1), "made_s", 0) >
                             json_get_number(record, "made_s", 0))
            at--;
        json_array_insert_new(records, at, record);
    }
    return records;
}

json_t *shelf_list_snapshots(const char *shelf)
{
    json_t *rows = json_array();
    json_auto_t *records = shelf_list(shelf);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        json_t *row = JSON_OBJECT({"snapshot_id", json_member(record, "name")});
        JSON_COPY_MEMBERS(row, record, "live", "bytes", "computer_id", "environment", "provider");
        int64_t age_s = time(NULL) - (int64_t)json_get_number(record, "made_s", 0);
        json_array_append_new(rows, JSON_PUT(row, {"age_s", json_integer(MAX(age_s, 0))}));
    }
    return rows;
}

static void remove_each(const char *shelf, bool all)
{
    AUTO_WORDS struct words names = {0};
    list_names(shelf, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *folder = xformat("%s/%s", shelf, names.items[i]);
        if (all)
            shelf_drop(shelf, names.items[i]);
        remove_if_unwanted(folder, all ? LOCK_EX : LOCK_EX | LOCK_NB);
    }
}

void shelf_tidy(const char *shelf)
{
    remove_each(shelf, false);
}

void shelf_empty(const char *shelf)
{
    remove_each(shelf, true);
}

#include "actors/guest/driver/snapshot.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "actors/guest/driver/snapshot_rules.h"
#include "actors/guest/protocol/home.h"
#include "actors/guest/system/layout.h"
#include "actors/guest/system/link.h"
#include "actors/runtime/file.h"
#include "actors/runtime/process.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_PAUSE_WAIT_MS 500
#define DCONF_FOLDER ".config/dconf"

struct snapshot {
    const char *to;
    const char *asked; /* the path being walked, which no rule of names leaves out */
    json_t *left_out;
    int left_out_count;
};

static bool is_desktops(const json_t *programs, pid_t pid)
{
    size_t index;
    const json_t *program;
    json_array_foreach (json_object_get(programs, "programs"), index, program)
        if (json_get_bool(program, "own") && json_get_int(program, "pid", 0) == pid)
            return true;
    return pid == 1;
}

/* Leaves chosen the processes that it stopped. Older ones stop first and go on last, so that a
 * shell never sees its job stopped. Only a parent is told when a process has stopped, hence the
 * spin. */
static void pause_apps(struct process_list *list)
{
    json_auto_t *programs = link_call("programs", NULL, NULL);
    process_list_read(list);
    for (struct process *it = list->items; it < list->items + list->count; it++) {
        it->chosen = it->state != 'T' && !is_desktops(programs, it->pid) && !kill(it->pid, SIGSTOP);
        int64_t deadline_ms = loop_now_ms() + LIMIT_PAUSE_WAIT_MS;
        while (it->chosen && process_busy(it->pid) && loop_now_ms() < deadline_ms)
            sched_yield();
    }
}

static void resume_apps(const struct process_list *list)
{
    for (size_t i = list->count; i-- > 0;)
        if (list->items[i].chosen)
            kill(list->items[i].pid, SIGCONT);
}

static enum walk_step leave_out(struct snapshot *snapshot, const char *path, const char *reason)
{
    if (snapshot->left_out_count++ < LIMIT_LEFT_OUT)
        json_array_append_new(snapshot->left_out,
                              json_pack("{soss}", "path", json_text(path), "reason", reason));
    return WALK_SKIP;
}

/* A link in a bundle must be relative, and stay in the seed. */
static enum walk_step keep_link(struct snapshot *snapshot, const struct walk_entry *entry,
                                struct error *err)
{
    char given[PATH_MAX] = {0};
    (void)!readlink(entry->full, given, sizeof(given) - 1);
    bool into_home = text_starts(given, COMPUTER_HOME "/");
    AUTO_BUF struct buf target = {0};
    for (const char *at = entry->path; into_home && *at; at++)
        buf_add_text(&target, *at == '/' ? "../" : "");
    buf_add_text(&target, given + (into_home ? strlen(COMPUTER_HOME "/") : 0));
    if (target.size == 0 || !path_link_stays_inside(entry->path, target.data))
        return leave_out(snapshot, entry->path, "link out of the home");
    AUTO_FREE char *to = xformat("%s/%s", snapshot->to, entry->path);
    return symlink(target.data, to) == 0 || error_errno(err, "copy %s", entry->full) ? WALK_ON
                                                                                     : WALK_FAIL;
}

static enum walk_step keep(void *arg, const struct walk_entry *entry, struct error *err)
{
    struct snapshot *snapshot = arg;
    mode_t mode = entry->status.st_mode;
    if (home_is_carrels(entry->path))
        return WALK_SKIP;
    const char *reason =
        text_is(entry->path, snapshot->asked) ? NULL : snapshot_rules_reason(entry);
    if (reason)
        return leave_out(snapshot, entry->path, reason);
    if (S_ISLNK(mode))
        return keep_link(snapshot, entry, err);
    if (!S_ISREG(mode) && !S_ISDIR(mode))
        return leave_out(snapshot, entry->path, S_ISSOCK(mode) ? "socket" : "pipe or device");
    if (access(entry->full, S_ISDIR(mode) ? R_OK | X_OK : R_OK) < 0)
        return leave_out(snapshot, entry->path, "unreadable");
    return walk_copy_entry(entry, snapshot->to, err) &&
                   snapshot_rules_mend(entry, snapshot->to, err)
               ? WALK_ON
               : WALK_FAIL;
}

static bool is_sqlite(const char *full)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof(magic)];
    AUTO_FD int fd = open(full, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    return read(fd, start, sizeof(start)) == sizeof(start) && !memcmp(start, magic, sizeof(magic));
}

static bool list_asked(const json_t *given, struct words *paths, struct error *err)
{
    if (!home_check_paths(given, err))
        return false;
    for (size_t i = 0; i < json_array_size(given); i++) {
        const char *path = json_string_value(json_array_get(given, i));
        AUTO_FREE char *full = xformat(COMPUTER_HOME "/%s", path);
        if (!file_exists(AT_FDCWD, full))
            return error_set(err, ERROR_INVALID_ARGUMENT, "the home has no %s", path);
        words_add(paths, path);
        if (is_sqlite(full)) {
            words_format(paths, "%s-wal", path);
            words_format(paths, "%s-journal", path);
        }
    }
    words_add(paths, DCONF_FOLDER);
    return true;
}

/* Settings that are first changed after the save must go at a reset, too. */
static bool list_saved(const char *to, struct words *paths, struct error *err)
{
    words_add(paths, ".config", ".local");
    return file_list(AT_FDCWD, to, paths, err);
}

static bool is_covered(const struct words *paths, size_t index)
{
    for (size_t i = 0; i < paths->count; i++)
        if (i != index && path_within(paths->items[index], paths->items[i]) &&
            (i < index || !text_is(paths->items[i], paths->items[index])))
            return true;
    return false;
}

static bool copy_paths(struct snapshot *snapshot, const struct words *paths, struct error *err)
{
    if (paths->count == 0)
        return walk_tree(COMPUTER_HOME, "", keep, snapshot, err);
    for (size_t i = 0; i < paths->count; i++) {
        snapshot->asked = paths->items[i];
        if (!is_covered(paths, i) &&
            !(walk_make_parents(snapshot->to, snapshot->asked, err) &&
              walk_tree(COMPUTER_HOME, snapshot->asked, keep, snapshot, err)))
            return false;
    }
    return true;
}

/* A name that no app.json can hold is saved all the same, but is not one of its `paths`. */
static bool can_be_declared(const char *path)
{
    return home_check_path(path, NULL) && !path_within(path, "~") &&
           text_matches(path, "^[^[:cntrl:]]*$");
}

static json_t *describe_paths(const struct words *paths)
{
    json_t *list = json_array();
    for (size_t i = 0; i < paths->count; i++)
        if (!is_covered(paths, i) && can_be_declared(paths->items[i]))
            json_array_append_new(list, json_string(paths->items[i])); /* none unless UTF-8 */
    return list;
}

json_t *snapshot_take(const json_t *paths, const char *to, struct error *err)
{
    AUTO_WORDS struct words chosen = {0};
    if (!link_present()) {
        error_fill(err, ERROR_UNSUPPORTED, "this driver is not inside a computer of carrel's");
        return NULL;
    }
    if ((json_array_size(paths) > 0 && !list_asked(paths, &chosen, err)) ||
        !file_make_folders(AT_FDCWD, to, 0755, err))
        return NULL;
    json_auto_t *left_out = json_array();
    struct snapshot snapshot = {.to = to, .left_out = left_out};
    AUTO_PROCESSES struct process_list paused = {0};
    pause_apps(&paused);
    bool copied = copy_paths(&snapshot, &chosen, err);
    resume_apps(&paused);
    if (!copied || (chosen.count == 0 && !list_saved(to, &chosen, err)))
        return NULL;
    return json_pack("{sosOsi}", "paths", describe_paths(&chosen), "left_out", left_out,
                     "left_out_count", snapshot.left_out_count);
}

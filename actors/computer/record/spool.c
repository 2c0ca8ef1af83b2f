#include "actors/computer/record/spool.h"

#include <errno.h>
#include <unistd.h>

#include "actors/computer/action_log.h"
#include "actors/computer/journal.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/walk.h"
#include "proto/evidence.h"
#include "proto/limits.h"

#define LIMIT_SPOOLED_LOG_BYTES (64 * MIB)

struct spool spool;
static int journal_fd = -1, actions_fd = -1;

/* What a disk refuses is written when it next takes something. Actions wait in the live log. */
static json_t *unwritten_events;
static struct gap {
    bool failing;
    int cause;
    int64_t first_action;
} gap;

static char *path_of(const char *ending)
{
    AUTO_FREE char *state = places_folder(CARREL_STATE_DIR);
    return xformat("%s/" EVIDENCE_FOLDER "/%s%s", state, journal_computer_id(), ending);
}

/* The line break goes first, so that it also ends a line that a kill or a full disk cut off. */
static bool append(int fd, const json_t *value)
{
    AUTO_BUF struct buf line = {0};
    buf_add_text(&line, "\n");
    json_write(&line, value);
    return fd_write_all(fd, line.data, line.size);
}

static bool write_events(void)
{
    while (json_array_size(unwritten_events) > 0) {
        if (!append(journal_fd, json_array_get(unwritten_events, 0)))
            return false;
        json_array_remove(unwritten_events, 0);
    }
    return true;
}

static void set_text(char **text, const char *value)
{
    free(*text);
    *text = value ? xstrdup(value) : NULL;
}

static void apply(UNUSED void *arg, json_t *line)
{
    const json_t *event;
    if ((event = json_object_get(line, "asked"))) {
        set_text(&spool.request_id, json_get_text(event, "request_id", ""));
        json_decref(TAKE(spool.ending));
        spool.fetched = 0;
        spool.recordings++;
    } else if ((event = json_object_get(line, "started"))) {
        set_text(&spool.recording_id, json_get_text(event, "recording_id", ""));
        spool.started++;
    } else if ((event = json_object_get(line, "segment"))) {
        spool.bytes += json_object_get(event, "file") ? json_get_int(event, "bytes", 0) : 0;
        spool.segments++;
        spool.fetched++;
    } else if (json_object_get(line, "ended")) {
        set_text(&spool.request_id, NULL);
        set_text(&spool.recording_id, NULL);
        json_decref(spool.ending);
        spool.ending = json_incref(json_object_get(line, "ended"));
    }
}

bool spool_note(const char *kind, json_t *event, struct error *err)
{
    json_auto_t *line = JSON_OBJECT({kind, event});
    apply(NULL, line);
    if (!unwritten_events)
        unwritten_events = json_array();
    json_array_append(unwritten_events, line);
    return write_events() || error_errno(err, "write to the evidence spool");
}

/* Writes the entries from that index on, and gives the index of the first that the live log had. */
static bool write_actions(int64_t from, int64_t *first_kept)
{
    json_auto_t *log = action_log_read(from);
    const json_t *entries = json_object_get(log, "entries");
    *first_kept = MAX(from, json_get_int(log, "dropped", 0));
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!append(actions_fd, json_array_get(entries, i)))
            return false;
    return true;
}

static void note_gap(int64_t first_kept)
{
    AUTO_FREE char *loss = first_kept > gap.first_action
                               ? xformat("actions %lld to %lld are missing from the log",
                                         (long long)gap.first_action, (long long)first_kept - 1)
                               : xstrdup("the actions were written later");
    gap.failing = false;
    spool_note("gap",
               json_format("there is a gap in the evidence, whose disk failed from action %lld to "
                           "%lld (%s): %s",
                           (long long)gap.first_action, (long long)action_log_total() - 1,
                           strerror(gap.cause), loss),
               NULL);
}

/* A try that fails is cut off again, or its entries would stand twice. */
static void close_gap(void)
{
    int64_t first_kept;
    off_t size = lseek(actions_fd, 0, SEEK_END);
    if (write_actions(gap.first_action, &first_kept))
        note_gap(first_kept);
    else
        (void)!ftruncate(actions_fd, size);
}

static void on_action(const json_t *entry)
{
    if (actions_fd < 0)
        return;
    write_events();
    if (gap.failing) {
        close_gap();
    } else if (!append(actions_fd, entry)) {
        gap.failing = true;
        gap.cause = errno;
        gap.first_action = json_get_int(entry, "index", 0);
    } else if (lseek(actions_fd, 0, SEEK_END) > (off_t)LIMIT_SPOOLED_LOG_BYTES) {
        fd_close(&actions_fd);
        spool_note("log_error",
                   json_format("the action log stops early: it is over %zu MiB "
                               "(LIMIT_SPOOLED_LOG_BYTES)",
                               LIMIT_SPOOLED_LOG_BYTES / MIB),
                   NULL);
    }
}

static int open_journal(const char *name)
{
    AUTO_FREE char *path = path_of(name);
    return open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
}

static bool open_journals(int64_t first_action, struct error *err)
{
    static struct log_listener listener;
    journal_fd = open_journal("/" EVIDENCE_JOURNAL);
    actions_fd = open_journal("/" EVIDENCE_ACTIONS);
    if (journal_fd < 0 || actions_fd < 0) {
        fd_close(&journal_fd);
        fd_close(&actions_fd);
        return error_errno(err, "open the evidence spool");
    }
    json_auto_t *log = action_log_read(first_action);
    const json_t *entries = json_object_get(log, "entries");
    for (size_t i = 0; !gap.failing && i < json_array_size(entries); i++)
        on_action(json_array_get(entries, i));
    if (!listener.fn) {
        listener.fn = on_action;
        action_log_listen(&listener);
    }
    return spool.open = true;
}

bool spool_create(json_t *computer, struct error *err)
{
    AUTO_FREE char *segments = path_of("/" EVIDENCE_SEGMENTS);
    return spool.open ||
           (file_make_folders(AT_FDCWD, segments, 0700, err) && open_journals(0, err) &&
            spool_note("computer", json_incref(computer), err));
}

static void note_index(void *last, json_t *entry)
{
    *(int64_t *)last = json_get_int(entry, "index", *(int64_t *)last);
}

bool spool_resume(void)
{
    /* The last action there may have ended since it was spooled, and later ones may be missing. */
    AUTO_FREE char *path = path_of("/" EVIDENCE_JOURNAL), *actions = path_of("/" EVIDENCE_ACTIONS);
    int64_t last = 0;
    file_read_json_lines(AT_FDCWD, actions, note_index, &last, NULL);
    if (!file_read_json_lines(AT_FDCWD, path, apply, NULL, NULL))
        return false;
    if (last + 2 < action_log_total())
        gap = (struct gap){.failing = true, .cause = EIO, .first_action = last};
    return open_journals(last, NULL);
}

bool spool_has_evidence(void)
{
    AUTO_FREE char *folder = path_of(""), *archive = path_of(EVIDENCE_ARCHIVE_ENDING);
    return file_exists(AT_FDCWD, folder) || file_exists(AT_FDCWD, archive);
}

char *spool_store(const struct buf *video, struct error *err)
{
    /* The name is ours: nothing that the computer says becomes a path on the host. */
    AUTO_FREE char *name =
        xformat(EVIDENCE_SEGMENTS "/%02d-%04lld.mp4", spool.recordings, (long long)spool.fetched);
    return spool_store_as(name, video, err) ? TAKE(name) : NULL;
}

bool spool_store_as(const char *name, const struct buf *content, struct error *err)
{
    AUTO_FREE char *folder = spool_folder();
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    return walk_make_parents(folder, name, err) &&
           file_write(AT_FDCWD, path, content->data, content->size, 0600, err);
}

bool spool_add_step(const json_t *line, struct error *err)
{
    AUTO_FD int fd = open_journal("/" EVIDENCE_TRAJECTORY);
    return (fd >= 0 && append(fd, line)) || error_errno(err, "write to the evidence spool");
}

char *spool_folder(void)
{
    return path_of("");
}

bool spool_close(void)
{
    AUTO_FREE char *folder = path_of("");
    if (gap.failing)
        close_gap();
    if (gap.failing)
        note_gap(action_log_total());
    bool whole = write_events();
    if (spool.open && spool.started == 0)
        file_remove_tree(AT_FDCWD, folder, NULL);
    fd_close(&journal_fd);
    fd_close(&actions_fd);
    spool.open = false;
    return whole;
}

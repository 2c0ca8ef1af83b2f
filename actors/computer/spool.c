#include "actors/computer/spool.h"

#include <unistd.h>

#include "actors/computer/action_log.h"
#include "actors/computer/journal.h"
#include "actors/runtime/file.h"
#include "actors/runtime/places.h"
#include "proto/evidence.h"
#include "proto/limits.h"

#define LIMIT_SPOOLED_LOG_BYTES (64 * MIB)

struct spool spool;
static int journal_fd = -1, actions_fd = -1;

static char *path_of(const char *ending)
{
    AUTO_FREE char *state = places_state();
    return xformat("%s/" EVIDENCE_FOLDER "/%s%s", state, journal_computer_id(), ending);
}

/* The line break goes first, so that it also ends a line that a kill cut off. */
static bool append(int fd, const json_t *value)
{
    AUTO_BUF struct buf line = {0};
    buf_add_text(&line, "\n");
    json_write(&line, value);
    return fd_write_all(fd, line.data, line.size);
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
    json_auto_t *line = json_pack("{so}", kind, event);
    apply(NULL, line);
    return append(journal_fd, line) || error_errno(err, "write to the evidence spool");
}

static void on_action(const json_t *entry)
{
    struct error err;
    if (actions_fd < 0)
        return;
    if (!append(actions_fd, entry))
        error_fill_errno(&err, "write to the evidence spool");
    else if (lseek(actions_fd, 0, SEEK_END) > (off_t)LIMIT_SPOOLED_LOG_BYTES)
        error_fill(&err, ERROR_RESOURCE, "it is over %zu MiB (LIMIT_SPOOLED_LOG_BYTES)",
                   LIMIT_SPOOLED_LOG_BYTES / MIB);
    else
        return;
    fd_close(&actions_fd);
    spool_note("log_error", json_format("the action log stops early: %s", err.text), NULL);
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
    for (size_t i = 0; i < json_array_size(entries); i++)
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

bool spool_resume(void)
{
    /* The old actor's last action may have ended since it was spooled. */
    AUTO_FREE char *path = path_of("/" EVIDENCE_JOURNAL);
    return file_read_json_lines(AT_FDCWD, path, apply, NULL, NULL) &&
           open_journals(action_log_total() - 1, NULL);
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
    AUTO_FREE char *folder = path_of("");
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    return file_write(AT_FDCWD, path, video->data, video->size, 0600, err) ? TAKE(name) : NULL;
}

void spool_close(void)
{
    AUTO_FREE char *folder = path_of("");
    if (spool.open && spool.started == 0)
        file_remove_tree(AT_FDCWD, folder, NULL);
    fd_close(&journal_fd);
    fd_close(&actions_fd);
    spool.open = false;
}

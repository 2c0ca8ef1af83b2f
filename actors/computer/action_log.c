#include "actors/computer/action_log.h"

#include "actors/computer/journal.h"
#include "actors/computer/secrets.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/loop/loop.h"
#include "proto/text.h"

/* The file has a line of counts, and then each entry twice: as it began and as it ended. It is
 * written anew once it has grown this far past what is kept. */
#define LIMIT_LOG_FILE_BYTES (4 * LIMIT_LOG_BYTES)

static struct {
    char *entries[LIMIT_LOG_ENTRIES]; /* compact JSON, at their index modulo the limit */
    int64_t total, dropped;
    size_t bytes, file_bytes;
    json_t *last_applied, *pending;
    int fd;
    SLIST_HEAD(, log_listener) listeners;
} history = {.fd = -1};

static char **slot(int64_t index)
{
    return &history.entries[index % LIMIT_LOG_ENTRIES];
}

static void clear_slot(int64_t index)
{
    history.bytes -= *slot(index) ? strlen(*slot(index)) : 0;
    free(TAKE(*slot(index)));
}

/* Adds the next entry, or replaces the last. */
static void keep(const json_t *entry)
{
    int64_t index = json_get_int(entry, "index", -1);
    if (index < history.dropped || (index != history.total && index != history.total - 1))
        return;
    history.total = index + 1;
    history.dropped = MAX(history.dropped, history.total - LIMIT_LOG_ENTRIES);
    clear_slot(index);
    *slot(index) = json_show(entry);
    history.bytes += strlen(*slot(index));
    while (history.bytes > LIMIT_LOG_BYTES && history.dropped < index)
        clear_slot(history.dropped++);
    if (text_is(json_get_text(entry, "outcome", ""), "applied"))
        JSON_PUT(history.last_applied, {json_get_text(entry, "action", ""), json_integer(index)});
}

static void rewrite_file(void)
{
    AUTO_BUF struct buf text = {0};
    json_auto_t *counts = JSON_OBJECT({"dropped", json_integer((json_int_t)history.dropped)},
                                      {"last_applied", json_incref(history.last_applied)});
    json_write(&text, counts);
    for (int64_t index = history.dropped; index < history.total; index++)
        buf_format(&text, "\n%s", *slot(index));
    AUTO_FREE char *path = journal_path("log");
    fd_close(&history.fd);
    if (file_write(AT_FDCWD, path, text.data, text.size, 0600, NULL))
        history.fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    history.file_bytes = text.size;
}

static void record(const json_t *entry)
{
    keep(entry);
    AUTO_FREE char *line = xformat("\n%s", *slot(history.total - 1));
    history.file_bytes += strlen(line);
    if (history.file_bytes > LIMIT_LOG_FILE_BYTES || !fd_write_all(history.fd, line, strlen(line)))
        rewrite_file();
    const struct log_listener *listener;
    SLIST_FOREACH (listener, &history.listeners, link)
        listener->fn(entry);
}

void action_log_open(void)
{
    history.last_applied = json_object();
    AUTO_FREE char *path = journal_path("log");
    AUTO_BUF struct buf text = {0};
    if (!file_read(AT_FDCWD, path, 2 * LIMIT_LOG_FILE_BYTES, &text, NULL))
        return;
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        json_auto_t *value = json_parse(line, strlen(line));
        if (line == text.data) {
            history.total = history.dropped = MAX(json_get_int(value, "dropped", 0), 0);
            json_object_update(history.last_applied, json_object_get(value, "last_applied"));
        } else {
            keep(value);
        }
    }
    const char *last = history.total > history.dropped ? *slot(history.total - 1) : "";
    json_auto_t *entry = json_parse(last, strlen(last));
    if (text_is(json_get_text(entry, "outcome", ""), "pending")) {
        history.pending = json_incref(entry);
        action_log_end(OUTCOME_FAILED);
    }
}

/* A new reference to the value within the limits. */
static json_t *abridge(json_t *value, bool *cut)
{
    if (json_is_string(value) && json_string_length(value) > LIMIT_LOGGED_TEXT_BYTES) {
        const char *text = json_string_value(value);
        *cut = true;
        return json_stringn(text,
                            utf8_prefix(text, json_string_length(value), LIMIT_LOGGED_TEXT_BYTES));
    }
    if (!json_is_array(value))
        return json_incref(value);
    json_t *items = json_array();
    *cut |= json_array_size(value) > LIMIT_LOGGED_ITEMS;
    for (size_t i = 0; i < MIN(json_array_size(value), LIMIT_LOGGED_ITEMS); i++)
        json_array_append_new(items, abridge(json_array_get(value, i), cut));
    return items;
}

static json_t *now(void)
{
    return json_string(text_timestamp(loop_epoch_us(), 3).text);
}

int64_t action_log_begin(const char *action, const char *tool, json_t *arguments, bool by_operator)
{
    json_t *kept = json_object();
    json_auto_t *truncated = json_array();
    const char *name;
    json_t *value;
    json_auto_t *shown = secrets_redacted(json_incref(arguments));
    json_object_foreach (shown, name, value) {
        bool cut = false;
        JSON_PUT(kept, {name, abridge(value, &cut)});
        if (cut)
            json_array_append_new(truncated, json_string(name));
    }
    history.pending = JSON_OBJECT(
        {"index", json_integer((json_int_t)history.total)}, {"action", json_text(action)},
        {"tool", json_text(tool)}, {"arguments", kept},
        {"truncated_arguments", json_incref(json_array_size(truncated) ? truncated : NULL)},
        {"started_at", now()}, {"ended_at", json_null()}, {"outcome", json_string("pending")},
        {"operator", by_operator ? json_true() : NULL});
    record(history.pending);
    return history.total - 1;
}

void action_log_end(enum outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_APPLIED] = "applied", [OUTCOME_REFUSED] = "refused", [OUTCOME_FAILED] = "failed"};
    json_auto_t *entry = TAKE(history.pending);
    JSON_PUT(entry, {"ended_at", now()}, {"outcome", json_string(names[outcome])});
    record(entry);
}

int64_t action_log_total(void)
{
    return history.total;
}

int64_t action_log_ended(void)
{
    return history.total - (history.pending != NULL);
}

json_t *action_log_read(int64_t from)
{
    json_t *entries = json_array();
    for (int64_t index = MAX(from, history.dropped); index < history.total; index++)
        json_array_append_new(entries, json_parse(*slot(index), strlen(*slot(index))));
    return JSON_OBJECT({"entries", entries}, {"total", json_integer((json_int_t)history.total)},
                       {"dropped", json_integer((json_int_t)history.dropped)},
                       {"last_applied", json_copy(history.last_applied)});
}

void action_log_listen(struct log_listener *listener)
{
    SLIST_INSERT_HEAD(&history.listeners, listener, link);
}

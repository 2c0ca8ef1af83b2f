#include "actors/computer/action_log.h"

#include "actors/computer/journal.h"
#include "actors/runtime/file.h"
#include "actors/runtime/loop.h"
#include "proto/limits.h"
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
} book = {.fd = -1};

static char **slot(int64_t index)
{
    return &book.entries[index % LIMIT_LOG_ENTRIES];
}

static void clear_slot(int64_t index)
{
    book.bytes -= *slot(index) ? strlen(*slot(index)) : 0;
    free(TAKE(*slot(index)));
}

/* Adds the next entry, or replaces the last. */
static void keep(const json_t *entry)
{
    int64_t index = json_get_int(entry, "index", -1);
    if (index < book.dropped || (index != book.total && index != book.total - 1))
        return;
    book.total = index + 1;
    book.dropped = MAX(book.dropped, book.total - LIMIT_LOG_ENTRIES);
    clear_slot(index);
    *slot(index) = json_show(entry);
    book.bytes += strlen(*slot(index));
    while (book.bytes > LIMIT_LOG_BYTES && book.dropped < index)
        clear_slot(book.dropped++);
    if (text_is(json_get_text(entry, "outcome", ""), "applied"))
        json_object_set_new(book.last_applied, json_get_text(entry, "action", ""),
                            json_integer(index));
}

static void rewrite_file(void)
{
    AUTO_BUF struct buf text = {0};
    json_auto_t *counts =
        json_pack("{sIsO}", "dropped", (json_int_t)book.dropped, "last_applied", book.last_applied);
    json_write(&text, counts);
    for (int64_t index = book.dropped; index < book.total; index++)
        buf_format(&text, "\n%s", *slot(index));
    AUTO_FREE char *path = journal_path("log");
    fd_close(&book.fd);
    if (file_write(AT_FDCWD, path, text.data, text.size, 0600, NULL))
        book.fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    book.file_bytes = text.size;
}

static void record(const json_t *entry)
{
    keep(entry);
    AUTO_FREE char *line = xformat("\n%s", *slot(book.total - 1));
    book.file_bytes += strlen(line);
    if (book.file_bytes > LIMIT_LOG_FILE_BYTES || !fd_write_all(book.fd, line, strlen(line)))
        rewrite_file();
    const struct log_listener *listener;
    SLIST_FOREACH (listener, &book.listeners, link)
        listener->fn(entry);
}

void action_log_open(void)
{
    book.last_applied = json_object();
    AUTO_FREE char *path = journal_path("log");
    AUTO_BUF struct buf text = {0};
    if (!file_read(AT_FDCWD, path, 2 * LIMIT_LOG_FILE_BYTES, &text, NULL))
        return;
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        json_auto_t *value = json_parse(line, strlen(line));
        if (line == text.data) {
            book.total = book.dropped = MAX(json_get_int(value, "dropped", 0), 0);
            json_object_update(book.last_applied, json_object_get(value, "last_applied"));
        } else {
            keep(value);
        }
    }
    const char *last = book.total > book.dropped ? *slot(book.total - 1) : "";
    json_auto_t *entry = json_parse(last, strlen(last));
    if (text_is(json_get_text(entry, "outcome", ""), "pending")) {
        book.pending = json_incref(entry);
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
    json_object_foreach (arguments, name, value) {
        bool cut = false;
        json_object_set_new(kept, name, abridge(value, &cut));
        if (cut)
            json_array_append_new(truncated, json_string(name));
    }
    book.pending =
        json_pack("{sIsssssosO*sosnssso*}", "index", (json_int_t)book.total, "action", action,
                  "tool", tool, "arguments", kept, "truncated_arguments",
                  json_array_size(truncated) ? truncated : NULL, "started_at", now(), "ended_at",
                  "outcome", "pending", "operator", by_operator ? json_true() : NULL);
    record(book.pending);
    return book.total - 1;
}

void action_log_end(enum outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_APPLIED] = "applied", [OUTCOME_REFUSED] = "refused", [OUTCOME_FAILED] = "failed"};
    json_auto_t *entry = TAKE(book.pending);
    json_object_set_new(entry, "ended_at", now());
    json_object_set_new(entry, "outcome", json_string(names[outcome]));
    record(entry);
}

int64_t action_log_total(void)
{
    return book.total;
}

int64_t action_log_ended(void)
{
    return book.total - (book.pending != NULL);
}

json_t *action_log_read(int64_t from)
{
    json_t *entries = json_array();
    for (int64_t index = MAX(from, book.dropped); index < book.total; index++)
        json_array_append_new(entries, json_parse(*slot(index), strlen(*slot(index))));
    return json_pack("{sosIsIso}", "entries", entries, "total", (json_int_t)book.total, "dropped",
                     (json_int_t)book.dropped, "last_applied", json_copy(book.last_applied));
}

void action_log_listen(struct log_listener *listener)
{
    SLIST_INSERT_HEAD(&book.listeners, listener, link);
}

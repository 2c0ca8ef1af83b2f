/* `log` and `tail`. */
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "actors/runtime/terminal/table.h"
#include "proto/text.h"
#include "tools/carrelctl/commands.h"
#include "tools/carrelctl/link.h"

#define LOG_WAIT_MS 20000
#define TAIL_EVERY_MS 200 /* the driver has no event for new output */

/* In microseconds since the epoch, or 0. */
static int64_t time_of(const json_t *entry, const char *key)
{
    struct tm parts = {0};
    const char *fraction = strptime(json_get_text(entry, key, ""), "%Y-%m-%dT%H:%M:%S", &parts);
    return fraction ? timegm(&parts) * 1000000 + (int64_t)(strtod(fraction, NULL) * 1e6 + 0.5) : 0;
}

static void add_times(struct table *table, const json_t *entry)
{
    int64_t started_us = time_of(entry, "started_at"), ended_us = time_of(entry, "ended_at");
    struct tm parts;
    char clock[16];
    strftime(clock, sizeof(clock), "%T", localtime_r(&(time_t){started_us / 1000000}, &parts));
    table_add(table, TONE_DIM, "%s", clock);
    if (ended_us)
        table_add(table, TONE_DIM, "%lld ms", (long long)(ended_us - started_us) / 1000);
    else
        table_add(table, TONE_DIM, "-");
}

static void add_arguments(struct table *table, const json_t *entry)
{
    AUTO_WORDS struct words cut = {0};
    AUTO_BUF struct buf text = {0};
    json_to_words(json_object_get(entry, "truncated_arguments"), &cut);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(entry, "arguments"), name, value) {
        buf_format(&text, "%s%s=", text.size ? " " : "", name);
        json_write(&text, value);
        buf_add_text(&text, words_contain(&cut, name) ? "..." : "");
    }
    table_add(table, TONE_PLAIN, "%s", buf_text(&text));
}

static void add_entry(struct table *table, const json_t *entry)
{
    const char *outcome = json_get_text(entry, "outcome", "");
    enum tone tone = text_is(outcome, "applied")  ? TONE_GOOD
                     : text_is(outcome, "failed") ? TONE_BAD
                                                  : TONE_WARNING;
    table_add(table, TONE_DIM, "%lld", (long long)json_get_int(entry, "index", 0));
    add_times(table, entry);
    table_add(table, TONE_PLAIN, "%s", json_get_bool(entry, "operator") ? "operator" : "agent");
    table_add(table, TONE_STRONG, "%s", json_get_text(entry, "action", ""));
    table_add(table, tone, "%s", outcome);
    add_arguments(table, entry);
}

/* Prints what one reading holds, and returns the index to go on from. A follower is shown an
 * action once, when it has ended. */
static int64_t print_entries(const struct invocation *call, struct table *table, const json_t *log,
                             int64_t from)
{
    const json_t *entries = json_object_get(log, "entries");
    bool follows = command_option(call, "--follow"), as_json = command_option(call, "--json");
    int64_t dropped = json_get_int(log, "dropped", 0);
    if (dropped > from)
        command_note("%lld earlier actions are no longer kept.", (long long)(dropped - from));
    from = MAX(from, dropped);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        if (follows && text_is(json_get_text(entry, "outcome", NULL), "pending"))
            break;
        from = json_get_int(entry, "index", from) + 1;
        if (!as_json)
            add_entry(table, entry);
        else if (follows)
            terminal_print_json(entry);
    }
    if (!as_json)
        table_flush(table);
    else if (!follows)
        terminal_print_json(entries);
    return from;
}

/* Waits that long, unless whoever reads the output leaves first. */
static bool reader_stays(int wait_ms)
{
    return fflush(stdout) == 0 && poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, wait_ms) <= 0;
}

/* For one who follows, a close is the normal end. */
static int end_following(struct link *link, const struct error *err)
{
    if (err->code == ERROR_TIMEOUT)
        return command_failure(err);
    json_auto_t *status = link_call(link, &op_status, NULL, NULL);
    if (status && !text_matches(json_get_text(status, "state", ""), "^clos(ing|ed)$"))
        return command_failure(err);
    command_note("%.*s has ended.", SHORT_ID_LENGTH, link_computer(link)->id);
    return EXIT_DONE;
}

int follow_log(const struct invocation *call, struct error *err)
{
    static const struct column columns[] = {
        {"INDEX", .right = true}, {"TIME", 8},    {"TOOK", 8, true}, {"BY", 8},
        {"ACTION", 10},           {"OUTCOME", 7}, {"ARGUMENTS"},
    };
    struct table table = {TABLE_OF(columns), .fits = true};
    struct link *link = link_find(command_operand(call, 0), err);
    json_t *log = link ? link_call(link, &op_log, NULL, err) : NULL;
    if (!log)
        return command_failure(err);
    for (int64_t from = 0; log;) {
        from = print_entries(call, &table, log, from);
        json_decref(log);
        if (!command_option(call, "--follow") || !reader_stays(0))
            return EXIT_DONE;
        log = link_call(link, &op_log,
                        JSON_OBJECT({"from", json_integer((json_int_t)from)},
                                    {"wait_ms", json_integer(LOG_WAIT_MS)}),
                        err);
    }
    return end_following(link, err);
}

static void print_output(const struct invocation *call, const json_t *output, bool is_first)
{
    const json_t *text = json_object_get(output, "text");
    if (!command_option(call, "--json"))
        terminal_write(stdout, TONE_PLAIN, json_string_value(text), json_string_length(text));
    else if (is_first || json_string_length(text) > 0)
        terminal_print_json(output);
}

int follow_tail(const struct invocation *call, struct error *err)
{
    struct link *link = link_find(command_operand(call, 0), err);
    if (!link)
        return command_failure(err);
    json_auto_t *arguments = JSON_OBJECT({"program", json_text(command_operand(call, 1))});
    for (bool is_first = true;; is_first = false) {
        json_auto_t *output = link_call(link, &op_tail, json_incref(arguments), err);
        if (!output)
            return is_first ? command_failure(err) : end_following(link, err);
        print_output(call, output, is_first);
        if (!command_option(call, "--follow") || !reader_stays(TAIL_EVERY_MS))
            return EXIT_DONE;
        JSON_COPY_MEMBERS(arguments, output, "program");
        json_object_set(arguments, "from", json_object_get(output, "next"));
    }
}

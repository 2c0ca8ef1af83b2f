/* `status`: what the servers say of their computers, and what /proc says. */
#include "actors/runtime/loop/loop.h"
#include "actors/runtime/terminal/table.h"
#include "proto/limits.h"
#include "proto/text.h"
#include "tools/carrelctl/commands.h"
#include "tools/carrelctl/link.h"
#include "tools/carrelctl/processes.h"

/* A frozen actor or driver must not keep the rest of the status from being shown. */
#define LIMIT_INSIDE_MS 5000

struct inquiry {
    struct link *link;
    struct outcome status, readiness, tail;
};

static json_t *list_processes(const json_t *row)
{
    json_t *list = json_array();
    pid_t actor = (pid_t)json_get_int(row, "actor_pid", 0);
    const struct process *helper = processes_find((pid_t)json_get_int(row, "helper_pid", 0));
    processes_add_tree(list, actor);
    /* A helper outlives its first actor, and is then the server's child. */
    if (helper && helper->parent == json_get_int(row, "server_pid", 0))
        processes_add_tree(list, helper->pid);
    return list;
}

static json_t *describe_silence(const struct running_computer *computer, const struct error *why)
{
    return JSON_OBJECT({"computer_id", json_text(computer->id)},
                       {"state", json_string("unresponsive")},
                       {"server_pid", json_integer(computer->server_pid)},
                       {"actor_pid", json_integer(computer->actor_pid)},
                       {"helper_pid", json_integer(computer->helper_pid)},
                       {"restarts", json_null()}, {"cause", json_text(why->text)});
}

/* A new row, or NULL for a computer that has gone since the roster was read. */
static json_t *describe(struct inquiry *inquiry, bool in_full)
{
    struct error why;
    const struct running_computer *computer = link_computer(inquiry->link);
    if (!link_await(&inquiry->status, &why) && !roster_is_live(computer))
        return NULL;
    json_t *row =
        inquiry->status.result ? TAKE(inquiry->status.result) : describe_silence(computer, &why);
    json_auto_t *processes = list_processes(row);
    int64_t memory = 0;
    for (size_t i = 0; i < json_array_size(processes); i++)
        memory += json_get_int(json_array_get(processes, i), "memory_bytes", 0);
    JSON_PUT(row, {"memory_bytes", json_integer(memory)});
    json_auto_t *snapshots = roster_snapshots();
    for (size_t i = json_array_size(snapshots); i-- > 0;)
        if (!text_is(json_get_text(json_array_get(snapshots, i), "computer_id", NULL),
                     computer->id))
            json_array_remove(snapshots, i);
    json_object_set(row, "snapshots", snapshots);
    if (in_full)
        json_object_set(row, "processes", processes);
    return row;
}

static void add_command_lines(json_t *processes)
{
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_t *entry = json_array_get(processes, i);
        AUTO_WORDS struct words arguments = {0};
        processes_arguments(processes_find((pid_t)json_get_int(entry, "pid", 0)), &arguments);
        JSON_PUT(entry, {"argv", json_from_words(words_list(&arguments))});
    }
}

static void on_deadline(UNUSED void *arg)
{
}

static void add_inside(json_t *row, struct inquiry *inquiry)
{
    struct timer deadline = {0};
    link_begin(inquiry->link, &op_readiness, NULL, &inquiry->readiness);
    link_begin(inquiry->link, &op_tail, JSON_OBJECT({"from", json_integer(INT32_MAX)}),
               &inquiry->tail);
    timer_start(&deadline, LIMIT_INSIDE_MS, on_deadline, NULL);
    while (timer_running(&deadline) && !(inquiry->readiness.arrived && inquiry->tail.arrived))
        loop_turn();
    timer_stop(&deadline);

    const struct outcome *readiness = &inquiry->readiness;
    json_object_del(readiness->result, "computer_id");
    JSON_PUT(row, {"readiness",
                   readiness->result
                       ? json_incref(readiness->result)
                       : JSON_OBJECT({"error", readiness->arrived
                                                   ? json_text(readiness->err.text)
                                                   : json_format("No answer came within %d s.",
                                                                 LIMIT_INSIDE_MS / 1000)})});
    JSON_COPY_MEMBERS(row, inquiry->tail.result, "programs");
}

static enum tone tone_of(const char *state)
{
    if (text_is(state, "ready") || text_is(state, "running"))
        return TONE_GOOD;
    if (text_is(state, "not_launched") || text_is(state, "spare") || text_is(state, "sleeping"))
        return TONE_DIM;
    return text_matches(state, "^(starting|closing|restarting|exited|blocked)$") ? TONE_WARNING
                                                                                 : TONE_BAD;
}

static void add_state(struct table *table, const json_t *row)
{
    const char *state = json_get_text(row, "state", "");
    table_add(table, tone_of(state), "%s", state);
}

static void add_count(struct table *table, const json_t *row, const char *key, enum tone if_any)
{
    int64_t count = json_get_int(row, key, -1);
    if (count < 0)
        table_add(table, TONE_PLAIN, "-");
    else
        table_add(table, count > 0 ? if_any : TONE_PLAIN, "%lld", (long long)count);
}

static void add_memory(struct table *table, const json_t *row)
{
    table_add(table, TONE_PLAIN, "%.1f MiB", json_get_number(row, "memory_bytes", 0) / (double)MIB);
}

static void add_uptime(struct table *table, long long seconds)
{
    if (seconds < 0)
        table_add(table, TONE_PLAIN, "-");
    else
        table_add(table, TONE_PLAIN, "%lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60,
                  seconds % 60);
}

static void add_note(struct table *table, const json_t *row)
{
    const char *line = json_get_text(row, "line", "");
    bool is_changing = tone_of(json_get_text(row, "state", "")) == TONE_WARNING;
    const char *progress = !is_changing ? "" : *line ? line : json_get_text(row, "phase", "");
    table_add(table, TONE_DIM, "%s", json_get_text(row, "cause", progress));
}

static void print_computers(const json_t *rows)
{
    static const struct column columns[] = {
        {"ID"},
        {"STATE"},
        {"ENVIRONMENT"},
        {"PROVIDER"},
        {"UPTIME", .right = true},
        {"QUEUE", .right = true},
        {"RESTARTS", .right = true},
        {"MEMORY", .right = true},
        {""},
    };
    struct table table = {TABLE_OF(columns), .fits = true};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        table_add(&table, TONE_PLAIN, "%.*s", SHORT_ID_LENGTH,
                  json_get_text(row, "computer_id", ""));
        add_state(&table, row);
        table_add(&table, TONE_PLAIN, "%s", json_get_text(row, "environment", "-"));
        table_add(&table, TONE_PLAIN, "%s", json_get_text(row, "provider", "-"));
        add_uptime(&table, json_get_int(row, "age_s", -1));
        add_count(&table, row, "queue", TONE_PLAIN);
        add_count(&table, row, "restarts", TONE_WARNING);
        add_memory(&table, row);
        add_note(&table, row);
    }
    table_flush(&table);
}

static void print_snapshots(const json_t *rows)
{
    static const struct column columns[] = {{"SNAPSHOT"},           {"KEEPS"},
                                            {"ENVIRONMENT"},        {"OF"},
                                            {"AGE", .right = true}, {"SIZE", .right = true}};
    struct table table = {TABLE_OF(columns), .fits = true};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        table_add(&table, TONE_PLAIN, "%s", json_get_text(row, "snapshot_id", ""));
        table_add(&table, TONE_PLAIN, "%s", json_get_bool(row, "live") ? "all" : "files");
        table_add(&table, TONE_PLAIN, "%s", json_get_text(row, "environment", "-"));
        table_add(&table, TONE_PLAIN, "%.*s", SHORT_ID_LENGTH,
                  json_get_text(row, "computer_id", ""));
        add_uptime(&table, json_get_int(row, "age_s", -1));
        table_add(&table, TONE_PLAIN, "%.1f MiB", json_get_number(row, "bytes", 0) / (double)MIB);
    }
    table_flush(&table);
}

static int show_snapshots(const struct invocation *call, const json_t *rows)
{
    if (command_option(call, "--json"))
        terminal_print_json(rows);
    else if (json_array_size(rows) == 0)
        puts("No snapshot is kept.");
    else
        print_snapshots(rows);
    return EXIT_DONE;
}

static void print_facts(const json_t *row)
{
    static const struct column columns[2];
    static const char *const facts[][2] = {{"Id", "computer_id"},
                                           {"Base", "base"},
                                           {"Actions", "action_count"},
                                           {"Server pid", "server_pid"}};
    struct table table = {TABLE_OF(columns)};
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *text = json_get_text(row, facts[i][1], NULL);
        table_add(&table, TONE_STRONG, "%s", facts[i][0]);
        if (text)
            table_add(&table, TONE_PLAIN, "%s", text);
        else
            add_count(&table, row, facts[i][1], TONE_PLAIN);
    }
    table_flush(&table);
}

static void add_check(struct table *table, const char *name, bool ok, const char *detail)
{
    table_add(table, TONE_PLAIN, "%s", name);
    table_add(table, ok ? TONE_GOOD : TONE_BAD, "%s", ok ? "yes" : "no");
    table_add(table, TONE_PLAIN, "%s", detail);
}

static void print_readiness(const json_t *readiness)
{
    static const struct column columns[] = {{"CHECK"}, {"READY"}, {"DETAIL"}};
    struct table table = {TABLE_OF(columns)};
    const json_t *checks = json_object_get(readiness, "checks");
    if (json_get_text(readiness, "error", NULL))
        add_check(&table, "driver", false, json_get_text(readiness, "error", ""));
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        add_check(&table, json_get_text(check, "name", "-"), json_get_bool(check, "ok"),
                  json_get_text(check, "detail", ""));
    }
    table_flush(&table);
}

static void print_programs(const json_t *programs)
{
    static const struct column columns[] = {{"PROGRAM"}, {"STATE"}, {"RESTARTS", .right = true}};
    struct table table = {TABLE_OF(columns)};
    for (size_t i = 0; i < json_array_size(programs); i++) {
        const json_t *program = json_array_get(programs, i);
        table_add(&table, TONE_PLAIN, "%s", json_get_text(program, "name", "-"));
        add_state(&table, program);
        add_count(&table, program, "restarts", TONE_WARNING);
    }
    table_flush(&table);
}

static void add_command_line(struct table *table, const json_t *process)
{
    AUTO_WORDS struct words arguments = {0};
    json_to_words(json_object_get(process, "argv"), &arguments);
    AUTO_FREE char *line = words_join(words_list(&arguments), " ");
    const char *slash = memrchr(line, '/', strcspn(line, " "));
    const char *shown = slash ? slash + 1 : line;
    table_add(table, TONE_PLAIN, "%*s%s", 2 * (int)json_get_int(process, "depth", 0), "",
              *shown ? shown : json_get_text(process, "name", ""));
}

static void print_processes(const json_t *processes)
{
    static const struct column columns[] = {
        {"PID", .right = true}, {"STATE"}, {"MEMORY", .right = true}, {"COMMAND"}};
    struct table table = {TABLE_OF(columns), .fits = true};
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        add_count(&table, process, "pid", TONE_PLAIN);
        add_state(&table, process);
        add_memory(&table, process);
        add_command_line(&table, process);
    }
    table_flush(&table);
}

static void print_in_full(const json_t *row)
{
    static const struct {
        const char *member;
        void (*print)(const json_t *value);
    } parts[] = {
        {"readiness", print_readiness},
        {"programs", print_programs},
        {"processes", print_processes},
    };
    putchar('\n');
    print_facts(row);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (json_object_get(row, parts[i].member)) {
            putchar('\n');
            parts[i].print(json_object_get(row, parts[i].member));
        }
    }
}

/* The oldest come first. */
static void insert_by_age(json_t *rows, json_t *row)
{
    size_t at = json_array_size(rows);
    while (at > 0 &&
           json_get_int(json_array_get(rows, at - 1), "age_s", 0) < json_get_int(row, "age_s", 0))
        at--;
    json_array_insert_new(rows, at, row);
}

/* Asks all at once, so that silent servers cost one wait between them. */
static json_t *inquire(const struct running_computer *computer, size_t count, bool in_full)
{
    json_t *rows = json_array();
    AUTO_FREE struct inquiry *inquiries = xalloc((count + 1) * sizeof(*inquiries));
    for (size_t i = 0; i < count; i++, computer = computer->next) {
        inquiries[i].link = link_open(computer);
        link_begin(inquiries[i].link, &op_status, NULL, &inquiries[i].status);
    }
    for (struct inquiry *inquiry = inquiries; inquiry < inquiries + count; inquiry++) {
        json_t *row = describe(inquiry, in_full);
        add_command_lines(json_object_get(row, "processes"));
        if (in_full && text_matches(json_get_text(row, "state", ""), "^(starting|ready)$"))
            add_inside(row, inquiry);
        if (row)
            insert_by_age(rows, row);
        outcome_free(&inquiry->readiness);
        outcome_free(&inquiry->tail);
    }
    return rows;
}

int status_command(const struct invocation *call, struct error *err)
{
    const char *id = command_operand(call, 0);
    const struct running_computer *first = id ? roster_find(id, err) : NULL;
    if (id ? !first : !roster_list(&first, err))
        return command_failure(err);
    json_auto_t *snapshots = roster_snapshots();
    if (command_option(call, "--snapshots"))
        return show_snapshots(call, snapshots);
    size_t count = 0;
    for (const struct running_computer *computer = first; computer && !(id && count);
         computer = computer->next, count++)
        if (command_option(call, "--quiet"))
            terminal_print(TONE_PLAIN, "%s\n", computer->id);
    if (command_option(call, "--quiet"))
        return EXIT_DONE;

    json_auto_t *rows = inquire(first, count, id != NULL);
    if (id && json_array_size(rows) == 0) {
        error_fill(err, ERROR_TARGET_UNAVAILABLE, "%s has just ended.", first->id);
        return command_failure(err);
    }
    if (command_option(call, "--json")) {
        terminal_print_json(rows);
    } else if (json_array_size(rows) == 0) {
        puts("No computer is running.");
    } else {
        print_computers(rows);
        if (id)
            print_in_full(json_array_get(rows, 0));
    }
    if (!id && !command_option(call, "--json") && json_array_size(snapshots) > 0) {
        putchar('\n');
        print_snapshots(snapshots);
    }
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (text_is(json_get_text(json_array_get(rows, i), "state", NULL), "unresponsive"))
            return EXIT_NO_ANSWER;
    return EXIT_DONE;
}

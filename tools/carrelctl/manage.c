/* `record`, `restart` and `close`. */
#include "actors/runtime/terminal/terminal.h"
#include "proto/text.h"
#include "tools/carrelctl/commands.h"
#include "tools/carrelctl/link.h"

struct closing {
    const struct running_computer *computer;
    struct outcome outcome;
};

static void print_id(const struct running_computer *computer)
{
    terminal_print(TONE_PLAIN, "%.*s: ", SHORT_ID_LENGTH, computer->id);
}

int manage_record(const struct invocation *call, struct error *err)
{
    const char *verb = command_operand(call, 1);
    bool on = text_is(verb, "start");
    if (!on && !text_is(verb, "stop")) {
        error_fill(err, ERROR_INVALID_REQUEST, "record takes start or stop, not \"%s\".", verb);
        return command_failure(err);
    }
    struct link *link = link_find(command_operand(call, 0), err);
    json_auto_t *state =
        link ? link_call(link, &op_record, JSON_OBJECT({"on", json_boolean(on)}), err) : NULL;
    if (!state)
        return command_failure(err);
    if (command_option(call, "--json")) {
        terminal_print_json(state);
    } else {
        print_id(link_computer(link));
        if (json_get_bool(state, "recording"))
            puts("recording");
        else
            printf("not recording; segments kept: %lld\n",
                   (long long)json_get_int(state, "segments", 0));
    }
    if (on || !json_get_text(state, "error", NULL))
        return EXIT_DONE;
    error_fill(err, ERROR_FAILED, "The recording ended badly: %s",
               json_get_text(state, "error", ""));
    return command_failure(err);
}

int manage_restart(const struct invocation *call, struct error *err)
{
    struct link *link = link_find(command_operand(call, 0), err);
    json_auto_t *before = link ? link_call(link, &op_restart, NULL, err) : NULL;
    /* Only an actor can answer for the log, and the old one has been killed. */
    json_auto_t *log =
        before ? link_call(link, &op_log, JSON_OBJECT({"from", json_integer(INT32_MAX)}), err)
               : NULL;
    json_auto_t *after = log ? link_call(link, &op_status, NULL, err) : NULL;
    if (!after)
        return command_failure(err);
    if (command_option(call, "--json")) {
        terminal_print_json(after);
    } else {
        print_id(link_computer(link));
        printf("restarted; its actor is now pid %lld\n",
               (long long)json_get_int(after, "actor_pid", 0));
    }
    return EXIT_DONE;
}

static void add_closing(struct buf *list, const struct running_computer *computer)
{
    const struct closing *closings = (const struct closing *)list->data;
    for (size_t i = 0; i < list->size / sizeof(*closings); i++)
        if (closings[i].computer == computer)
            return;
    buf_add(list, &(struct closing){.computer = computer}, sizeof(struct closing));
}

/* Every id is checked before anything is closed. */
static bool choose(const struct invocation *call, struct buf *list, struct error *err)
{
    bool all = command_option(call, "--all");
    const struct running_computer *computer = NULL;
    if (all == (call->operands.count > 0))
        return error_set(err, ERROR_INVALID_REQUEST, "close takes either ids or --all.");
    if (all && !roster_list(&computer, err))
        return false;
    for (; computer; computer = computer->next)
        add_closing(list, computer);
    for (size_t i = 0; i < call->operands.count; i++) {
        if (!(computer = roster_find(command_operand(call, i), err)))
            return false;
        add_closing(list, computer);
    }
    return true;
}

static void print_closed(const struct running_computer *computer, const json_t *result)
{
    const json_t *problems = json_object_get(result, "evidence_problems");
    print_id(computer);
    terminal_print(TONE_PLAIN, "closed (teardown: %s)\n",
                   json_get_text(result, "teardown", "none"));
    if (json_get_text(result, "evidence", NULL)) {
        print_id(computer);
        terminal_print(TONE_PLAIN, "its evidence is %s\n", json_get_text(result, "evidence", ""));
    }
    for (size_t i = 0; i < json_array_size(problems); i++)
        if (json_is_string(json_array_get(problems, i)))
            command_note("%s", json_string_value(json_array_get(problems, i)));
}

int manage_close(const struct invocation *call, struct error *err)
{
    AUTO_BUF struct buf list = {0};
    if (!choose(call, &list, err))
        return command_failure(err);
    struct closing *closings = (struct closing *)list.data;
    size_t count = list.size / sizeof(*closings);
    for (size_t i = 0; i < count; i++)
        link_begin(link_open(closings[i].computer), &op_close, NULL, &closings[i].outcome);

    int status = EXIT_DONE;
    json_auto_t *results = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct running_computer *computer = closings[i].computer;
        struct error why;
        if (!link_await(&closings[i].outcome, &why)) {
            command_note("%.*s: %s", SHORT_ID_LENGTH, computer->id, why.text);
            json_array_append_new(results, JSON_OBJECT({"computer_id", json_text(computer->id)},
                                                       {"error", json_text(why.text)}));
            status = command_failure(&why);
        } else if (command_option(call, "--json")) {
            json_array_append(results, closings[i].outcome.result);
        } else {
            print_closed(computer, closings[i].outcome.result);
        }
        outcome_free(&closings[i].outcome);
    }
    if (command_option(call, "--json"))
        terminal_print_json(results);
    else if (count == 0)
        puts("No computer is running.");
    return status;
}

/* The commands grade and prove. Whatever keeps one from a verdict exits with 2, never with 1. */
#include "actors/runtime/process/errand.h"
#include "actors/runtime/terminal/terminal.h"
#include "proto/ops/op.h"
#include "proto/text.h"
#include "tools/carrelctl/commands.h"

#define SHOWN_SURVIVORS 5

/* With --json a program reads the failure, too. */
static int give_up(const struct invocation *call, const struct error *err)
{
    json_auto_t *failure = json_from_error(err);
    if (command_option(call, "--json"))
        terminal_print_json(failure);
    return EXIT_REFUSED;
}

static void print_line(enum tone tone, const char *lead, const char *text)
{
    AUTO_BUF struct buf line = {0};
    terminal_escape(&line, text, strlen(text), false);
    terminal_print(tone, "%s", lead);
    printf("%s\n", buf_text(&line));
}

static void print_grade(const json_t *grade)
{
    json_t *row;
    EACH_ITEM (row, json_object_get(grade, "results")) {
        bool passed = json_get_bool(row, "passed"), undecided = json_get_bool(row, "undecided");
        AUTO_FREE char *text =
            xformat("%s: %s", json_get_text(row, "id", ""), json_get_text(row, "description", ""));
        print_line(passed      ? TONE_GOOD
                   : undecided ? TONE_WARNING
                               : TONE_BAD,
                   passed      ? "passed     "
                   : undecided ? "undecided  "
                               : "failed     ",
                   text);
    }
    terminal_print(TONE_STRONG, "reward %d, score %.3g\n", (int)json_get_int(grade, "reward", 0),
                   json_get_number(grade, "score", 0));
}

int tasks_grade(const struct invocation *call, struct error *err)
{
    const char *answer = command_option(call, "--answer");
    json_auto_t *grade = errand_run(ERRAND_HELPER,
                                    JSON_OBJECT({"op", json_string("grade")},
                                                {"bundle", json_text(command_operand(call, 0))},
                                                {"task", json_text(command_operand(call, 1))},
                                                {"home", json_text(command_operand(call, 2))},
                                                {"answer", answer ? json_text(answer) : NULL}),
                                    NULL, err);
    if (!grade)
        return give_up(call, err);
    (command_option(call, "--json") ? terminal_print_json : print_grade)(grade);
    return json_get_int(grade, "reward", 0) == 1 ? EXIT_DONE : EXIT_FAILED;
}

static void print_survivors(const json_t *survivors)
{
    json_t *survivor;
    EACH_ITEM (survivor, survivors) {
        if (survivor_at == SHOWN_SURVIVORS) {
            printf("  and %zu more, which --json lists\n",
                   json_array_size(survivors) - SHOWN_SURVIVORS);
            break;
        }
        const json_t *check = json_object_get(survivor, "check");
        AUTO_FREE char *shown = json_show(check);
        print_line(TONE_BAD, "  passes:    ", json_get_text(survivor, "what", ""));
        if (json_is_object(check))
            print_line(TONE_DIM, "  caught by: ", shown);
    }
}

static void print_proof(const json_t *proof)
{
    const char *verdict = json_get_text(proof, "verdict", "");
    AUTO_FREE char *lead = xformat("%-9s", verdict);
    AUTO_FREE char *text =
        xformat("%s: solved in %d of %d runs; %d wrong outcomes tried, %zu passed, %zu variants",
                json_get_text(proof, "name", ""), (int)json_get_int(proof, "solved", 0),
                (int)json_get_int(proof, "runs", 0), (int)json_get_int(proof, "mutants", 0),
                json_array_size(json_object_get(proof, "survivors")),
                json_array_size(json_object_get(proof, "variants")));
    print_line(text_is(verdict, "proved") ? TONE_GOOD : TONE_BAD, lead, text);
    print_survivors(json_object_get(proof, "survivors"));
    json_t *note;
    EACH_ITEM (note, json_object_get(proof, "notes"))
        print_line(TONE_DIM, "  note:      ", json_string_value(note));
    fflush(stdout);
}

/* One task at a time, so that each verdict is shown as it comes. */
static json_t *prove_one(json_t *arguments, const char *name, const json_t *task, struct error *err)
{
    json_t *order = JSON_PUT(json_copy(arguments), {"op", json_string("prove")},
                             {"tasks", JSON_OBJECT({name, json_deep_copy(task)})});
    json_auto_t *answer = errand_run(ERRAND_PROVER, order, NULL, err);
    return json_incref(json_array_get(json_object_get(answer, "tasks"), 0));
}

/* The tool's, in their strict form; or NULL. */
static json_t *read_arguments(const struct invocation *call, struct error *err)
{
    const char *task = command_operand(call, 1), *runs = command_option(call, "--runs"),
               *pairs = command_option(call, "--settings");
    json_t *settings = json_object();
    AUTO_FREE char *list = xstrdup(pairs ? pairs : "");
    for (char *rest = pairs ? list : NULL, *pair; (pair = strsep(&rest, ","));) {
        const char *variable = strsep(&pair, "=");
        JSON_PUT(settings, {variable, json_text(pair ? pair : "")});
    }
    json_auto_t *details = NULL,
                *given = JSON_OBJECT({"bundle", json_text(command_operand(call, 0))},
                                     {"task", json_text(task)}, {"runs", json_text(runs)},
                                     {"settings", settings});
    return op_check(&op_prove, given, &details, err);
}

int tasks_prove(const struct invocation *call, struct error *err)
{
    json_auto_t *arguments = read_arguments(call, err), *proofs = json_array();
    json_auto_t *listed =
        arguments
            ? errand_run(ERRAND_HELPER,
                         JSON_PUT(json_copy(arguments), {"op", json_string("tasks")}), NULL, err)
            : NULL;
    if (!listed)
        return give_up(call, err);
    bool all_proved = true, as_json = command_option(call, "--json");
    const char *name;
    json_t *task;
    json_object_foreach (json_object_get(listed, "tasks"), name, task) {
        json_t *proof = prove_one(arguments, name, task, err);
        if (json_array_append_new(proofs, proof) < 0)
            return give_up(call, err);
        all_proved &= text_is(json_get_text(proof, "verdict", ""), "proved");
        if (!as_json)
            print_proof(proof);
    }
    json_auto_t *result = JSON_OBJECT({"tasks", json_incref(proofs)});
    if (as_json)
        terminal_print_json(result);
    return all_proved ? EXIT_DONE : EXIT_FAILED;
}

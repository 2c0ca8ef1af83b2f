/* The commands that need no server, and whose work is done by one of carrel's inner programs. */
#include <signal.h>
#include <unistd.h>

#include "actors/runtime/files/places.h"
#include "actors/runtime/process/job.h"
#include "actors/runtime/terminal/terminal.h"
#include "tools/carrelctl/commands.h"

/* The helper has a command of the same name. It gets the terminal, and gives the exit status. */
int inner_helper(const struct invocation *call, struct error *err)
{
    const struct option *options = call->command->options;
    AUTO_FREE char *program = places_program("carrel-helper");
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, program, call->command->name);
    words_add_list(&argv, words_list(&call->operands));
    for (size_t i = 0; i < COMMAND_MAX_OPTIONS; i++)
        if (call->values[i])
            words_add(&argv, options[i].name, options[i].value ? call->values[i] : NULL);
    execv(program, argv.items);
    error_fill_errno(err, "run %s", program);
    return command_failure(err);
}

/* Gives the summary as a new object, or NULL. */
static json_t *pack(const char *id, const char *path, struct error *err)
{
    AUTO_FREE char *program = places_program("carrel-evidence");
    const struct job_spec spec = {
        .child = {.argv = (const char *[]){program, "pack", id, path, NULL},
                  .death_signal = SIGTERM},
    };
    json_auto_t *line = job_run_for_json(&spec, err);
    return line && !json_to_error(line, err) ? json_incref(line) : NULL;
}

int inner_evidence(const struct invocation *call, struct error *err)
{
    json_auto_t *summary = pack(command_operand(call, 0), command_operand(call, 1), err);
    if (!summary)
        return command_failure(err);
    if (command_option(call, "--json")) {
        terminal_print_json(summary);
        return EXIT_DONE;
    }
    terminal_print(
        TONE_PLAIN, "%s (actions: %lld, segments: %lld)\nUnpack it, and open %s/index.html.\n",
        json_get_text(summary, "evidence", ""), (long long)json_get_int(summary, "actions", 0),
        (long long)json_get_int(summary, "segments", 0), json_get_text(summary, "computer_id", ""));
    AUTO_WORDS struct words problems = {0};
    json_to_words(json_object_get(summary, "refused"), &problems);
    json_to_words(json_object_get(summary, "errors"), &problems);
    for (size_t i = 0; i < problems.count; i++)
        command_note("%s", problems.items[i]);
    return EXIT_DONE;
}

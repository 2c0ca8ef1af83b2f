/* The command line. One descriptor for each command drives its parsing, help and dispatch. */
#pragma once

#include "proto/error.h"
#include "proto/words.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_REFUSED = 2,     /* ERROR_INVALID_REQUEST: the command was wrong, and nothing was done */
    EXIT_NO_COMPUTER = 3, /* ERROR_TARGET_UNAVAILABLE */
    EXIT_NO_ANSWER = 4,   /* ERROR_TIMEOUT */

    /* `run` exits as its command did, and keeps these for itself. */
    EXIT_RUN_TIMED_OUT = 124,
    EXIT_RUN_FAILED = 125,
};

#define COMMAND_MAX_OPTIONS 4

struct option {
    const char *name; /* with its dashes */
    const char *help;
    const char *value; /* what help calls its value; NULL if it takes none */
    const char *alias; /* such as "-f"; may be NULL */
};

struct invocation {
    const struct command *command;
    struct words operands;
    const char *values[COMMAND_MAX_OPTIONS]; /* by option: NULL if absent, "" for a bare one */
    bool wants_help;
};

/* Returns the exit status. With `err` filled, main() reports that. */
typedef int command_fn(const struct invocation *call, struct error *err);

struct command {
    const char *name;
    /* Such as "ID [PROGRAM]". Brackets make one optional, "..." repeats it, and all that follows
     * the first word after "--" is left alone. The bash completion reads these words, too. */
    const char *operands;
    const char *summary;
    command_fn *run;
    struct option options[COMMAND_MAX_OPTIONS];
    const char *details;
    void (*more_help)(void); /* may be NULL */
};

/* `words` follow the command's name, and must outlive `call`. The caller frees its operands. */
bool command_parse(const struct command *command, char *const *words, struct invocation *call,
                   struct error *err);

void command_print_help(const struct command *command);

/* NULL past the last. */
const char *command_operand(const struct invocation *call, size_t index);

/* The option's value, "" if it takes none, or NULL if it was not given. */
const char *command_option(const struct invocation *call, const char *name);

/* Reads a whole number into *value, which is left alone if the option was not given. */
bool command_number(const struct invocation *call, const char *name, int64_t least, int64_t most,
                    int64_t *value, struct error *err);

/* The exit status for that error. */
int command_failure(const struct error *err);

/* "carrelctl: <text>", on stderr. */
void command_note(const char *format, ...) PRINTF(1, 2);

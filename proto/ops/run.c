#include "proto/ops/run.h"

bool run_is_variable(const char *name)
{
    return *name && !strchr(name, '=');
}

const struct op op_run = {
    "run_on_build_computer",
    "Run On Build Computer",
    "Runs a command in a computer, as the desktop's user, and returns exit_code, stdout, stderr, "
    "truncated and timed_out. There is no shell unless you ask for one: [\"sh\", \"-c\", \"...\"]. "
    "Without root, only the home, /home/user, and the temporary folders can be written, and "
    "nothing can be installed: name packages at the start.",
    ON_COMPUTER(MEMBERS({"argv", FIELD_LIST, "The program and its arguments.", .required = true,
                         AT_LEAST(1), ITEM(FIELD_TEXT)},
                        {"cwd", FIELD_TEXT, "The working folder. Default: the home.", AT_LEAST(1)},
                        {"timeout_s", FIELD_NUMBER, "Then the command is killed. Default 60.",
                         BETWEEN(0.001, LIMIT_RUN_TIMEOUT_S)},
                        {RUN_STDIN}, {RUN_ENV}, {RUN_BACKGROUND}, {RUN_MAX_BYTES}, {RUN_USER})),
    FIELDS({"exit_code", FIELD_INT, "Null after a timeout, and -N after signal N."},
           {"stdout", FIELD_TEXT, "Its first max_bytes, or 1 MiB."},
           {"stderr", FIELD_TEXT, "Likewise."}, {"truncated", FIELD_BOOL, "A stream was longer."},
           {"timed_out", FIELD_BOOL, "It was killed at timeout_s."},
           {"pid", FIELD_INT, "With background, in place of the others."}),
    SERVED(SCOPE_QUEUED, CALLER_AGENT | CALLER_OPERATOR, .logged_as = "run",
           .route = "computer-exec/run"),
};

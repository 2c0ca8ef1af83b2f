/* The tools that list and end computers. */
#include "proto/ops/op.h"

const struct op op_list = {
    "list_build_computers",
    "List Build Computers",
    "Lists this server's computers: computer_id, state, environment, provider, age_s and "
    "action_count.",
    {.type = FIELD_OBJECT, .members = NO_FIELDS},
    FIELDS({"computers", FIELD_LIST,
            "Oldest first. A state is starting, ready, closing, lost (with its cause), or "
            "unconfirmed after a failed close."}),
    SERVED(SCOPE_FLEET, CALLER_AGENT, .read_only = true),
};

const struct op op_close = {
    "close_build_computer",
    "Close Build Computer",
    "Ends a computer, and all that is on it: copy or save first what you want to keep. Calls still "
    "running or waiting on it are cancelled. If the close fails, the id stays valid: close it "
    "again.",
    ON_COMPUTER(),
    FIELDS({"teardown", FIELD_TEXT,
            "The provider that confirmed that nothing is left; or kill or container_label, where "
            "carrel removed it by force and looked again."},
           {"evidence", FIELD_TEXT, "The archive's path, if anything was recorded."},
           {"evidence_problems", FIELD_LIST, "What is missing from it, and why."}),
    SERVED(SCOPE_ENDING, CALLER_ANY, .repeatable = true),
};

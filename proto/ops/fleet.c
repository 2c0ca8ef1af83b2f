/* The tools that keep, list and end computers. */
#include "proto/ops/op.h"

const struct op op_snapshot = {
    "snapshot_build_computer",
    "Snapshot Build Computer",
    "Keeps a running computer, with its unsaved work and undo history, and returns a snapshot_id. "
    "The computer goes on. Each start with the source {\"kind\": \"snapshot\", \"snapshot_id\": "
    "...} is an independent copy, and the action reset takes the id as to. It lasts until "
    "close_build_computer is given the id, or until this server ends.",
    ON_COMPUTER(
        MEMBERS({"live", FIELD_BOOL,
                 "Default true. False keeps only the home's files, and works on docker too."})),
    FIELDS({"snapshot_id", FIELD_TEXT, "Its id."},
           {"live", FIELD_BOOL, "Whether it has the processes."},
           {"bytes", FIELD_INT, "The room that it takes on the host."},
           {"left_out", FIELD_LIST, "Unless it is live: as of a save."},
           {"left_out_count", FIELD_INT, "How many were."}),
    SERVED(SCOPE_QUEUED, CALLER_AGENT, .fills_shelf = true, .logged_as = "snapshot",
           .route = "carrel/snapshot"),
};

const struct op op_list = {
    "list_build_computers",
    "List Build Computers",
    "Lists this server's computers: computer_id, state, environment, provider, age_s and "
    "action_count; and its snapshots.",
    {.type = FIELD_OBJECT, .common = op_any_call},
    FIELDS({"computers", FIELD_LIST,
            "Oldest first. A state is starting, ready, closing, lost (with its cause), or "
            "unconfirmed after a failed close."},
           {"snapshots", FIELD_LIST,
            "Oldest first: snapshot_id, live, bytes, age_s, and the computer_id, environment and "
            "provider of its original."}),
    SERVED(SCOPE_FLEET, CALLER_AGENT, .read_only = true),
};

const struct op op_close = {
    "close_build_computer",
    "Close Build Computer",
    "Ends a computer, and all that is on it: copy or save first what you want to keep. Calls still "
    "running or waiting on it are cancelled. If the close fails, the id stays valid: close it "
    "again. With snapshot_id in its place, it ends that snapshot, whose copies go on.",
    {.type = FIELD_OBJECT,
     .common = op_any_call,
     MEMBERS({"computer_id", FIELD_TEXT, "The id that start_build_computer returned.",
              .required = true, .instead = "snapshot_id"},
             {"snapshot_id", FIELD_TEXT, "The id that snapshot_build_computer returned."})},
    FIELDS({"teardown", FIELD_TEXT,
            "The provider that confirmed that nothing is left; or kill or container_label, where "
            "carrel removed it by force and looked again."},
           {"evidence", FIELD_TEXT, "The archive's path, if anything was recorded."},
           {"evidence_problems", FIELD_LIST, "What is missing from it, and why."},
           {"snapshot_id", FIELD_TEXT, "For a snapshot: its id, and nothing else."}),
    SERVED(SCOPE_ENDING, CALLER_ANY, .repeatable = true),
};

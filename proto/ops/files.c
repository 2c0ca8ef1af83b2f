/* The tools that carry files between the host and a computer. */
#include "proto/ops/op.h"

/* clang-format off */
#define CARRIED {"files", FIELD_INT, "How many files."}, {"bytes", FIELD_INT, "Their size."}, \
    {"left_out", FIELD_LIST, "The path and reason of the first 100 that were left out."}, \
    {"left_out_count", FIELD_INT, "How many were."}
/* clang-format on */

const struct op op_copy = {
    "copy_build_computer_files",
    "Copy Build Computer Files",
    "Copies a file or a folder, of up to 1 GiB, between the host and a computer. Both paths name "
    "the file or folder itself, not the folder to put it in. On the host nothing is overwritten, "
    "and the path must lie in the temporary folder or the server's working folder, unless "
    "CARREL_HOST_DIRS lists others.",
    ON_COMPUTER(
        MEMBERS({"direction", FIELD_TEXT, "in: to the computer. out: to the host.",
                 .required = true, CHOICES("in", "out")},
                {"host_path", FIELD_TEXT, "A path on the host.", .required = true, AT_LEAST(1),
                 .on_host = true},
                {"computer_path", FIELD_TEXT, "Absolute, or relative to the computer's home.",
                 .required = true, AT_LEAST(1)})),
    FIELDS({"direction", FIELD_TEXT, "As given."}, {"host_path", FIELD_TEXT, "In full."},
           {"computer_path", FIELD_TEXT, "In full."}, CARRIED),
    SERVED(SCOPE_QUEUED, CALLER_AGENT | CALLER_OPERATOR, ABILITY_FILES, .logged_as = "copy",
           .route = "carrel/copy"),
};

const struct op op_save = {
    "save_build_computer",
    "Save Build Computer",
    "Saves a computer's app, with its files and settings, as a bundle on the host. Each start from "
    "that bundle has the app open on those files, and the action reset returns to them. Save your "
    "work in the app first: only files are kept. The computer goes on running. Nothing is "
    "overwritten, and the path is limited as in copy_build_computer_files.",
    ON_COMPUTER(MEMBERS(
        {"path", FIELD_TEXT,
         "A path on the host that does not exist yet. A name that ends in .tar or .tar.gz gives an "
         "archive, and any other a folder.",
         .required = true, AT_LEAST(1), .on_host = true},
        {"paths", FIELD_LIST,
         "What to keep and reset, relative to the home; \".\" is all of it. Default: all that "
         "changed.",
         ITEM(FIELD_TEXT, AT_LEAST(1))},
        {"arguments", FIELD_LIST, "For the app at each start, such as a file to open.",
         ITEM(FIELD_TEXT)})),
    FIELDS({"path", FIELD_TEXT, "In full."}, {"format", FIELD_TEXT, "folder or archive."},
           {"apps", FIELD_LIST, "Their names."}, {"paths", FIELD_LIST, "What a reset restores."},
           CARRIED),
    SERVED(SCOPE_QUEUED, CALLER_AGENT | CALLER_OPERATOR, ABILITY_FILES, .logged_as = "save",
           .route = "carrel/save"),
};

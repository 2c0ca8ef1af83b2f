/* The tools that reach behind the screen. */
#include "mcp/tool.h"

#include "proto/limits.h"

static const struct variant subjects[] = {
    {"windows", "", ""},    {"elements", "", "query "}, {"clipboard", "", ""},
    {"output", "", "app "}, {"changes", "", ""},        {0},
};

const struct tool tool_inspect = {
    "inspect_build_computer",
    "Inspect Build Computer",
    "Reads what a screenshot cannot tell, and changes nothing. windows: each one's title, class, "
    "box and focus. elements: the visible buttons, fields, menus and cells, with role, name, "
    "value, states and box; a box is [x0, y0, x1, y1] in the latest image, so click its middle. "
    "clipboard: its text. output: whether the app runs, and what it last printed. changes: the "
    "home files added, changed or removed since the start.",
    {.type = FIELD_OBJECT,
     .common = tool_computer_id,
     MEMBERS({"what", FIELD_TEXT, "What to read.", .required = true},
             {"query", FIELD_TEXT, "elements: keep those whose role, name or value holds this."},
             {"app", FIELD_TEXT, "output: only this app's.", AT_LEAST(1)}),
     .variants = subjects},
    .read_only = true,
};

const struct tool tool_run = {
    "run_on_build_computer",
    "Run On Build Computer",
    "Runs a command in a computer, as the desktop's user, and returns exit_code, stdout, stderr, "
    "truncated and timed_out. There is no shell unless you ask for one: [\"sh\", \"-c\", \"...\"]. "
    "Only the home, /home/user, and the temporary folders can be written, and nothing can be "
    "installed: name packages at the start.",
    {.type = FIELD_OBJECT,
     .common = tool_computer_id,
     MEMBERS({"argv", FIELD_LIST, "The program and its arguments.", .required = true, AT_LEAST(1),
              ITEM(.type = FIELD_TEXT)},
             {"cwd", FIELD_TEXT, "The working folder. Default: the home.", AT_LEAST(1)},
             {"timeout_s", FIELD_NUMBER, "Then the command is killed. Default 60; at most 3600.",
              BETWEEN(0.001, LIMIT_RUN_TIMEOUT_S)})},
};

const struct tool tool_copy = {
    "copy_build_computer_files",
    "Copy Build Computer Files",
    "Copies a file or a folder, of up to 1 GiB, between the host and a computer. Both paths name "
    "the file or folder itself, not the folder to put it in. On the host nothing is overwritten, "
    "and the path must lie in the temporary folder or the server's working folder, unless "
    "CARREL_HOST_DIRS lists others.",
    {.type = FIELD_OBJECT,
     .common = tool_computer_id,
     MEMBERS(
         {"direction", FIELD_TEXT, "in: to the computer. out: to the host.", .required = true,
          CHOICES("in", "out")},
         {"host_path", FIELD_TEXT, "An absolute path on the host.", .required = true, AT_LEAST(1)},
         {"computer_path", FIELD_TEXT, "Absolute, or relative to the computer's home.",
          .required = true, AT_LEAST(1)})},
};

const struct tool tool_save = {
    "save_build_computer",
    "Save Build Computer",
    "Saves a computer's app, with its files and settings, as a bundle on the host. Each start from "
    "that bundle has the app open on those files, and the action reset returns to them. Save your "
    "work in the app first: only files are kept. The computer goes on running. Nothing is "
    "overwritten, and the path is limited as in copy_build_computer_files.",
    {.type = FIELD_OBJECT,
     .common = tool_computer_id,
     MEMBERS({"path", FIELD_TEXT,
              "An absolute path on the host that does not exist yet. A name that ends in .tar or "
              ".tar.gz gives an archive, and any other a folder.",
              .required = true, AT_LEAST(1)},
             {"paths", FIELD_LIST,
              "What to keep and reset, relative to the home; \".\" is all of it. Default: all that "
              "changed.",
              ITEM(.type = FIELD_TEXT, AT_LEAST(1))},
             {"arguments", FIELD_LIST, "For the app at each start, such as a file to open.",
              ITEM(.type = FIELD_TEXT)})},
};

#include "proto/ops/op.h"

#define FRAME "frame_id", FIELD_TEXT, "The image whose pixels the boxes are in."
#define TRUNCATED "truncated", FIELD_BOOL, "A limit cut it short."

static const struct variant subjects[] = {
    {"windows", .help = "Each one's id, title, class, box and focus.",
     .result = FIELDS({"windows", FIELD_LIST, "Topmost first."}, {FRAME})},
    {"elements", "", "query ",
     .help =
         "The visible buttons, fields, menus and cells, with role, name, value, states and box.",
     .result = FIELDS({"elements", FIELD_LIST, "Each window, and then what it holds."},
                      {"unresponsive", FIELD_LIST, "Titles of windows whose app did not answer."},
                      {"without_elements", FIELD_LIST, "Titles of windows whose app offers none."},
                      {"incomplete", FIELD_LIST, "Titles of windows whose page is still loading."},
                      {TRUNCATED}, {FRAME})},
    {"clipboard", .help = "Its text.",
     .result = FIELDS({"text", FIELD_TEXT, "Null if it holds none."}, {TRUNCATED})},
    {"output", "", "app ", .help = "Whether the app runs, and what it last printed.",
     .result = FIELDS({"apps", FIELD_LIST, "Each one's name, state and output."})},
    {"tools", "", "app ", .help = "The apps' own tools, for the action tool.",
     .result =
         FIELDS({"tools", FIELD_LIST, "Each one's app, name, description and input_schema."})},
    {"changes", .help = "The home files added, changed or removed since the start.",
     .result =
         FIELDS({"added", FIELD_LIST, "Paths from the home."}, {"changed", FIELD_LIST, "Likewise."},
                {"removed", FIELD_LIST, "Likewise."}, {TRUNCATED})},
    {0},
};

const struct op op_inspect = {
    "inspect_build_computer",
    "Inspect Build Computer",
    "Reads what a screenshot cannot tell, and changes nothing. A box is [x0, y0, x1, y1] in the "
    "latest image, so click its middle.",
    ON_COMPUTER(MEMBERS({"what", FIELD_TEXT, "What to read.", .required = true},
                        {"query", FIELD_TEXT, "Keep those whose role, name or value holds this."},
                        {"app", FIELD_TEXT, "Only this app's.", AT_LEAST(1)}),
                .variants = subjects),
    FIELDS({"what", FIELD_TEXT, "What was read. Its own members follow."}),
    SERVED(SCOPE_QUEUED, CALLER_ANY, ABILITY_INSPECTION, .read_only = true, .logged_as = "inspect",
           .route = "carrel/inspect"),
};

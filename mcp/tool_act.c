/* The tools that drive a desktop. */
#include "mcp/tool.h"

#include "proto/limits.h"

#define LIMIT_KEY_NAME_LENGTH 256
#define KEY_NAME ITEM(.type = FIELD_TEXT, BETWEEN(1, LIMIT_KEY_NAME_LENGTH)), .bare_item = true

static const struct field action[] = {
    {"action", FIELD_TEXT, "What to do. Give only the arguments of that action.", .required = true},
    {"x", FIELD_NUMBER, "click, scroll, move: pixels from the left of the latest image."},
    {"y", FIELD_NUMBER, "click, scroll, move: pixels from its top."},
    {"button", FIELD_TEXT, "click, drag: left (default), middle, right, back or forward.",
     AT_LEAST(1), CHOICES("left", "middle", "right", "back", "forward"), .open_choices = true},
    {"count", FIELD_INT, "click: 2 for a double click, 3 for a triple one.", AT_LEAST(1)},
    {"modifiers", FIELD_LIST, "click, drag, scroll: keys to hold, such as [\"shift\"].", KEY_NAME},
    {"path", FIELD_LIST, "drag: 2 to 50 points, [[x, y], ...]. The two ends are enough.",
     AT_LEAST(2), ITEM(.type = FIELD_LIST, BETWEEN(2, 2), ITEM(.type = FIELD_NUMBER))},
    {"duration_ms", FIELD_INT, "drag: how long it takes.", AT_LEAST(0)},
    {"direction", FIELD_TEXT, "scroll: down shows what lies below.",
     CHOICES("up", "down", "left", "right")},
    {"amount", FIELD_INT, "scroll: wheel notches. Default 3.", AT_LEAST(1)},
    {"text", FIELD_TEXT, "type: any Unicode, up to 10,000 characters. \\n is Enter, \\t is Tab.",
     .verbatim = true},
    {"keys", FIELD_LIST,
     "key: one chord, such as [\"ctrl\", \"s\"] or [\"Enter\"]. A capital adds Shift.", AT_LEAST(1),
     KEY_NAME},
    {"repeat", FIELD_INT, "key: how many times to press it.", AT_LEAST(1)},
    {"ms", FIELD_INT, "wait: default 1000. Prefer settle.", AT_LEAST(0)},
    {"app", FIELD_TEXT, "launch: which app, where the computer has several.", AT_LEAST(1)},
    REGION_FIELD("screenshot: [x0, y0, x1, y1]. Crops the latest image, and takes no new picture. "
                 "Later points are then relative to the crop."),
    FORMAT_FIELD,
    QUALITY_FIELD,
    {"screenshot", FIELD_BOOL, "Any other action: also return an image, taken right after it."},
    {"settle", FIELD_BOOL, "Wait until the screen stops changing, before any image is taken."},
    {"settle_ms", FIELD_INT, "The longest that settle waits. Default 2000.",
     BETWEEN(1, LIMIT_SETTLE_MS)},
    {"frame_id", FIELD_TEXT, "An earlier image for the points or region to refer to.", AT_LEAST(1)},
    {"space", FIELD_TEXT, "frame (default): pixels. norm: 0 to norm_scale across the image.",
     CHOICES("frame", "norm")},
    {"norm_scale", FIELD_NUMBER, "Default 1000.", AT_LEAST(1e-9)},
    {0},
};

const struct tool tool_act = {
    "act_on_build_computer",
    "Act On Build Computer",
    "Does one thing on a computer's desktop. The actions, with their arguments: screenshot "
    "(region, format, quality); click (x, y, button, count, modifiers); drag (path, button, "
    "duration_ms, modifiers); scroll (direction, x, y, amount, modifiers); move (x, y); type "
    "(text), into the focused window; key (keys, repeat); wait (ms); launch (app), which opens the "
    "app and waits until it is ready; reset, which puts a bundle's app and files back as they "
    "started. To see an action's effect in the same call, add settle: true and screenshot: true; "
    "without settle the image may come before a menu or dialog is drawn. Points are pixels of the "
    "latest image. A region crops that image and becomes the image for later points, so take a "
    "whole screenshot before you click outside it. Calls on one computer run singly, in order.",
    {.type = FIELD_OBJECT, .common = tool_computer_id, .members = action, .variants = actions},
};

const struct tool tool_batch = {
    "batch_on_build_computer",
    "Batch On Build Computer",
    "Runs several actions in one call, with nothing between them. Each step is an object with the "
    "arguments of act_on_build_computer, less computer_id. All steps are checked first. It stops "
    "at the first failure, and says which steps ran. Put settle: true on a step that opens a menu "
    "or dialog which the next step needs, and screenshot: true on the last.",
    {.type = FIELD_OBJECT,
     .common = tool_computer_id,
     MEMBERS({"steps", FIELD_LIST, "The actions, in order.", .required = true,
              BETWEEN(1, LIMIT_BATCH_STEPS),
              ITEM(.type = FIELD_OBJECT, .members = action, .variants = actions, .terse = true)})},
};

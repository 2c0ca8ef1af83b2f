#include "proto/ops/act.h"

#include <strings.h>

#include "proto/app/forms.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_KEY_NAME_LENGTH 256
#define KEY_NAMES .bare_item = true, ITEM(FIELD_TEXT, BETWEEN(1, LIMIT_KEY_NAME_LENGTH))

#define POINTS ITEM(FIELD_LIST, BETWEEN(2, 2), ITEM(FIELD_NUMBER))
#define DURATION                                                                                   \
    "duration_ms", FIELD_INT, "How long a drag takes, or a key or a click stays down.",            \
        BETWEEN(0, LIMIT_DRAG_MS)
#define MODIFIERS                                                                                  \
    "modifiers", FIELD_LIST, "Keys to hold meanwhile, such as [\"Shift\"].",                       \
        BETWEEN(0, LIMIT_CHORD_KEYS), KEY_NAMES

static char *fold_line_ends(const char *text)
{
    char *folded = xstrdup(text), *end = folded;
    for (; *text; text++)
        if (text[0] != '\r' || text[1] != '\n')
            *end++ = *text;
    *end = '\0';
    return folded;
}

static char *name_button(const char *text)
{
    return xstrdup(strcasecmp(text, "wheel") == 0 ? "middle" : text);
}

static char *tidy_moment(const char *text)
{
    return strcasecmp(text, "start") == 0              ? xstrdup("start")
           : text_matches(text, "^snap-[0-9a-f]{16}$") ? xstrdup(text)
                                                       : NULL;
}

const struct field action_members[] = {
    {"action", FIELD_TEXT, "What to do. Give only the arguments of that action.", .required = true},
    {"x", FIELD_NUMBER, "Pixels from the left of the latest image."},
    {"y", FIELD_NUMBER, "Pixels from its top."},
    {"button", FIELD_TEXT, "left (default), middle, right, back or forward.",
     CHOICES("left", "right", "middle", "back", "forward"), .open_choices = true,
     .tidy = name_button},
    {"count", FIELD_INT, "2 for a double click, 3 for a triple one.",
     BETWEEN(1, LIMIT_CLICK_COUNT)},
    {MODIFIERS},
    {"path", FIELD_LIST,
     "Points, [[x, y], ...]. The two ends are enough; with one, it starts at the pointer.",
     BETWEEN(1, LIMIT_DRAG_POINTS), POINTS},
    {DURATION},
    {"direction", FIELD_TEXT, "down shows what lies below.",
     CHOICES("up", "down", "left", "right")},
    {"amount", FIELD_INT, "Wheel notches. Default 3.", BETWEEN(1, LIMIT_SCROLL_AMOUNT)},
    {"text", FIELD_TEXT, "Any Unicode, up to 10,000 characters. \\n is Enter, \\t is Tab.",
     BETWEEN(1, LIMIT_TEXT_CHARACTERS), .tidy = fold_line_ends},
    {"keys", FIELD_LIST,
     "A chord, such as [\"ctrl+s\"], or several in turn: [\"Down Down Enter\"].",
     BETWEEN(1, LIMIT_CHORD_KEYS), KEY_NAMES},
    {"repeat", FIELD_INT, "How many times to press it.", BETWEEN(1, LIMIT_KEY_REPEAT)},
    {"window", FIELD_TEXT, "An id from inspect's windows, a title or a class.", AT_LEAST(1)},
    {"ms", FIELD_INT, "Default 1000. Prefer settle.", BETWEEN(0, LIMIT_PAUSE_MS)},
    {"app", FIELD_TEXT, "Which app, where the computer has several.", AT_LEAST(1)},
    {"arguments", FIELD_LIST, "For launch, more words, such as files to open. For tool, an object.",
     ITEM(FIELD_TEXT), .bare_item = true, .needs = ABILITY_PROCESSES},
    {"name", FIELD_TEXT, "Of an app's tool.", AT_LEAST(1)},
    {"secret", FIELD_TEXT, "The handle of a secret in the server's store.", FORM_HANDLE},
    {"to", FIELD_TEXT, "start, or a snapshot_id: every process, file and pixel is as it was then.",
     .tidy = tidy_moment, .form = "start, or the id that snapshot_build_computer returned"},
    {"region", REGION, .help = "[x0, y0, x1, y1] in the latest image."},
    {"format", IMAGE_FORMAT},
    {"quality", IMAGE_QUALITY(LIMIT_JPEG_QUALITY)},
    {"scale", IMAGE_SCALE},
    {"pointer", IMAGE_POINTER},
    {"screenshot", FIELD_BOOL, "Also return an image, taken right after the action."},
    {"settle", FIELD_BOOL, "Wait until the screen stops changing, before any image is taken.",
     .needs = ABILITY_SETTLE},
    {"settle_ms", FIELD_INT, "The longest that settle waits. Default 2000.",
     BETWEEN(1, LIMIT_SETTLE_MS)},
    {"frame_id", FIELD_TEXT, "An earlier image for the points or region to refer to.", AT_LEAST(1)},
    {"space", FIELD_TEXT, "frame (default): pixels. norm: 0 to norm_scale across the image.",
     CHOICES("frame", "norm")},
    {"norm_scale", FIELD_INT, "Default 1000.", BETWEEN(1, LIMIT_NORM_SCALE)},
    {0},
};

#define SETTLE "settle settle_ms "
#define VIEW "scale pointer "
#define AFTER "screenshot " VIEW SETTLE
#define SPACE "frame_id space norm_scale "

#define WINDOW                                                                                     \
    "window", FIELD_OBJECT, "The title and class of the window that had the focus, or null."
#define HELD "held", FIELD_OBJECT, "The keys and buttons that are still down."

static const struct field input_result[] = {
    {"applied", FIELD_TEXT, "Always yes."},
    {"delivery", FIELD_TEXT, "Always foreground."},
    {"others_since_frame", FIELD_INT, "Always 0."},
    {WINDOW},
    {HELD},
    {"warning", FIELD_TEXT, "Only if no window had the focus, or an app has ended."},
    {0},
};

#define READY_MS "ready_ms", FIELD_INT, "How long it took until the app was ready."

const struct variant actions[] = {
    {"screenshot", "", "region format quality ", VIEW SPACE SETTLE,
     "Captures the screen, or crops an earlier image. Later points refer to the result.",
     "computer_screenshot",
     FIELDS({"frame_id", FIELD_TEXT, "The image's name."}, {"width", FIELD_INT, "In pixels."},
            {"height", FIELD_INT, "In pixels."}, {"display", FIELD_OBJECT, "The screen's size."},
            {"captured_at", FIELD_TEXT, "The time, in UTC."},
            {"parent_frame_id", FIELD_TEXT, "The image that a crop was cut from."}),
     .read_only = true, .gives_image = true},
    {"click", "", "x y button count modifiers duration_ms ", SPACE AFTER,
     "Clicks at the point, or else where the pointer is.", "computer_click", input_result,
     .own = FIELDS({DURATION, .needs = ABILITY_GESTURES})},
    {"drag", "path ", "button duration_ms modifiers ", SPACE AFTER,
     "Presses at the first point, moves along the path, and lets go.", "computer_drag",
     input_result,
     .in_driver =
         FIELDS({"path", FIELD_LIST, "Points, [[x, y], ...].", .required = true,
                 BETWEEN(2, LIMIT_DRAG_POINTS), POINTS},
                {"from_pointer", FIELD_BOOL, "The pointer's place stands for the first point.",
                 .needs = ABILITY_GESTURES})},
    {"scroll", "direction ", "x y amount modifiers ", SPACE AFTER,
     "Turns the wheel at the point, or else where the pointer is.", "computer_scroll",
     input_result},
    {"type", "text ", "", AFTER, "Types into the focused window.", "computer_type", input_result},
    {"key", "keys ", "repeat duration_ms ", AFTER, "Presses a chord.", "computer_key", input_result,
     .own = FIELDS({DURATION, .needs = ABILITY_GESTURES}),
     .in_driver = FIELDS(
         {"then", FIELD_LIST, "More chords, to press in turn.", BETWEEN(0, LIMIT_CHORDS - 1),
          ITEM(FIELD_LIST, BETWEEN(1, LIMIT_CHORD_KEYS), KEY_NAMES), .needs = ABILITY_KEYS})},
    {"wait", "", "ms ", AFTER, "Waits for a time, or with settle until the screen is still.",
     "computer_wait", FIELDS({"waited_ms", FIELD_INT, "The time that was asked for."}),
     .read_only = true},
    {"reset", "", "to ", AFTER,
     "Puts a bundle's apps and files back as they started; with to, the whole computer.",
     "data/reset",
     FIELDS({"reset", FIELD_BOOL, "Always true."}, {READY_MS},
            {"restored", FIELD_BOOL, "With to: its processes were restored, not started."},
            {"warnings", FIELD_LIST, "Why a warm computer had to boot."})},
    {"move", "x y ", "modifiers ", SPACE AFTER, "Moves the pointer.", "computer_pointer_move",
     input_result, .own = FIELDS({MODIFIERS, .needs = ABILITY_GESTURES})},
    {"launch", "", "app arguments ", AFTER, "Opens the app, and waits until it is ready.",
     "computer-app/launch",
     FIELDS({"app", FIELD_TEXT, "Its name."}, {"pid", FIELD_INT, "Its process id."}, {READY_MS})},

    {"mouse_down", "", "x y button ", SPACE AFTER,
     "Holds a button until mouse_up, a reset, a cancel or 60 s without a call.",
     "computer_pointer_down", input_result, .holds = true},
    {"mouse_up", "", "x y button ", SPACE AFTER, "Releases a button.", "computer_pointer_up",
     input_result},
    {"key_down", "keys ", "", AFTER, "Holds keys likewise, until key_up.", "computer_keyboard_down",
     input_result, .holds = true,
     .in_driver = FIELDS({"hold_ms", FIELD_INT, "Release them after this long."})},
    {"key_up", "", "keys ", AFTER, "Releases those keys, or all.", "computer_keyboard_up",
     input_result},
    {"pointer", "", "", "frame_id " SETTLE, "Says where the pointer is.",
     "computer_pointer_position",
     FIELDS({"x", FIELD_INT, "In the image's pixels."}, {"y", FIELD_INT, "Likewise."},
            {"frame_id", FIELD_TEXT, "The image's name."},
            {"inside_frame", FIELD_BOOL, "False if the pointer is outside a crop."},
            {"screen", FIELD_OBJECT, "Its x and y on the screen."}, {HELD}),
     .read_only = true},
    {"zoom", "region ", "format quality ", VIEW SPACE SETTLE,
     "Captures the region anew, enlarged. Later points do not refer to it.", "computer_zoom",
     FIELDS({"width", FIELD_INT, "In pixels."}, {"height", FIELD_INT, "In pixels."},
            {"screen_region", FIELD_LIST, "What it shows, in the screen's pixels."},
            {"captured_at", FIELD_TEXT, "The time, in UTC."}),
     .read_only = true, .gives_image = true, .needs = ABILITY_VIEWS},
    {"focus", "window ", "", AFTER, "Raises a window and gives it the focus.", "computer_focus",
     FIELDS({WINDOW}), .needs = ABILITY_DESKTOP},
    {"set_clipboard", "text ", "", AFTER, "Puts the text on the clipboard.",
     "computer_set_clipboard", FIELDS({"characters", FIELD_INT, "The text's length."}),
     .needs = ABILITY_DESKTOP,
     .own =
         FIELDS({"text", FIELD_TEXT, "It is kept as it is.", BETWEEN(0, LIMIT_TEXT_CHARACTERS)})},
    {"type_secret", "secret ", "", SETTLE, "Types a stored secret, whose text you never see.",
     "computer_type", input_result},
    {"tool", "name ", "app arguments ", AFTER,
     "Calls one of an app's own tools, which inspect lists.", "tools/call",
     FIELDS({"app", FIELD_TEXT, "Whose it is."}, {"name", FIELD_TEXT, "The tool's."},
            {"output", FIELD_OBJECT, "The JSON that it printed, which may be of any type."}),
     .needs = ABILITY_TASKS, .own = FIELDS({"arguments", FIELD_ANY, "An object."})},

    {"pointers", "", "", SETTLE, "Lists the pointers.", "computer_pointer_list",
     FIELDS({"pointers", FIELD_LIST}), .read_only = true, .driver_only = true},
    {0},
};

static const struct field any_action_result[] = {
    {"summary", FIELD_TEXT, "What was done, in a sentence."},
    {"frame", FIELD_OBJECT, "With screenshot: the members of a screenshot's result."},
    {"screenshot_error", FIELD_TEXT, "Why a reset or a launch has no frame."},
    {"settled", FIELD_BOOL, "With settle: the screen came to rest in time."},
    {"changed", FIELD_LIST, "With settle: the box that changed, or null."},
    {"format", FIELD_TEXT, "jpeg, where a PNG would have been too large."},
    {"held", FIELD_OBJECT, "While anything is held: its keys and buttons."},
    {"note", FIELD_TEXT, "What its caller may not have expected."},
    {0},
};

const struct op op_act = {
    "act_on_build_computer",
    "Act On Build Computer",
    "Does one thing on a computer's desktop. To see an action's effect in the same call, add "
    "settle: true and screenshot: true; without settle the image may come before a menu or dialog "
    "is drawn. Points are pixels of the latest image. A screenshot's region crops that image and "
    "becomes the "
    "image for later points, so take a whole screenshot before you click outside it. Calls on one "
    "computer run singly, in order.",
    ON_COMPUTER(.members = action_members, .variants = actions),
    FIELDS({"action", FIELD_TEXT, "The action's name."},
           {"result", FIELD_OBJECT, "The action's own members, and these.",
            .members = any_action_result}),
    SERVED(SCOPE_QUEUED, CALLER_ANY, .drivers_codes = true, .logs_excess = true),
};

const struct op op_batch = {
    "batch_on_build_computer",
    "Batch On Build Computer",
    "Runs several actions in one call, with nothing between them. Each step is an object with the "
    "arguments of act_on_build_computer, less computer_id. All steps are checked first. It stops "
    "at the first failure, and says which steps ran. Put settle: true on a step that opens a menu "
    "or dialog which the next step needs, and screenshot: true on the last.",
    ON_COMPUTER(MEMBERS(
        {"steps", FIELD_LIST, "The actions, in order.", .required = true,
         BETWEEN(1, LIMIT_BATCH_STEPS),
         ITEM(FIELD_OBJECT, .members = action_members, .variants = actions, .terse = true)})),
    FIELDS({"ran", FIELD_INT, "How many steps ran."},
           {"steps", FIELD_LIST, "Each one's action, action_index and result."}),
    SERVED(SCOPE_QUEUED, CALLER_ANY, .drivers_codes = true),
};

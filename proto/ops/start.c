#include "proto/ops/start.h"
#include "proto/app/forms.h"
#include "proto/app/request.h"
#include "proto/limits.h"
#include "proto/ops/act.h"
#include "proto/text.h"

bool screen_parse(const char *text, struct screen *screen)
{
    if (!text_matches(text, "^[0-9]{3,4} ?[xX] ?[0-9]{3,4}$"))
        return false;
    screen->width = (int)strtol(text, NULL, 10);
    screen->height = (int)strtol(strpbrk(text, "xX") + 1, NULL, 10);
    return screen->width >= LIMIT_SCREEN_MIN_WIDTH && screen->height >= LIMIT_SCREEN_MIN_HEIGHT &&
           MAX(screen->width, screen->height) <= LIMIT_SCREEN_SIDE;
}

bool screen_is_size(const char *text)
{
    struct screen screen;
    return screen_parse(text, &screen);
}

static const struct field members[] = {
    {"source", FIELD_OBJECT, "What to put on the computer.", .required = true,
     .members = source_members, .variants = source_kinds},
    /* A quality that the driver refuses costs the image, and not the start. */
    {"screenshot", FIELD_OBJECT, "Options for the first screenshot, as the action takes them.",
     .terse = true,
     MEMBERS({"region", REGION, .help = "[x0, y0, x1, y1] to crop to."}, {"format", IMAGE_FORMAT},
             {"quality", IMAGE_QUALITY(100)}, {"scale", IMAGE_SCALE}, {"pointer", IMAGE_POINTER})},
    {"provider", FIELD_TEXT, "What runs the computer. Default auto.",
     CHOICES("auto", "local", "docker", "agentenv")},
    {"base", FIELD_TEXT, "ubuntu-24.04, debian-12 or debian-13. Default: the host's release.",
     BETWEEN(1, 64)},
    {"screen", SCREEN_SIZE, .help = "From 640x480 to 2000x2000. Default 1280x800."},
    {"timezone", FIELD_TEXT, "Such as Europe/Berlin. Default UTC.", FORM_TIMEZONE},
    {"locale", FIELD_TEXT, "Such as de_DE. Default C.UTF-8.", FORM_LOCALE},
    {"network", FIELD_TEXT, "Default none. outbound reaches public addresses only.",
     CHOICES("none", "outbound")},
    {"ports", FIELD_LIST, "TCP ports to forward to the host's loopback.", BETWEEN(0, LIMIT_PORTS),
     ITEM(FIELD_INT, BETWEEN(1, 65535))},
    {"root", FIELD_BOOL, "Give the user sudo, and a system that can be written."},
    {"record", FIELD_BOOL, "Record it. Closing returns an evidence archive."},
    {"task", FIELD_TEXT, "One of the bundle's tasks.", BETWEEN(1, 255)},
    {"warm", FIELD_BOOL, "Restore an earlier warm start. Much faster."},
    {"spare", FIELD_BOOL, "As warm, and keep the next start and whole reset ready."},
    {"forkable", FIELD_BOOL, "Turn Firefox's sandbox off, to snapshot it."},
    {"lease_s", FIELD_INT, "Close it after so long with no call.", BETWEEN(1, LIMIT_LEASE_S)},
    {0},
};

const struct op op_start = {
    "start_build_computer",
    "Start Build Computer",
    "Starts a disposable, isolated Linux desktop with an app on it, and returns its computer_id "
    "and a screenshot. The id lasts until close_build_computer, or until this server ends. "
    "Example source: {\"kind\": \"request\", \"desktop_entry\": \"org.xfce.mousepad\", "
    "\"install\": {\"kind\": \"archive\", \"package\": \"mousepad\"}, \"open\": true}. Without "
    "open, the app is closed at the start: use the action launch, or the Applications menu, under "
    "Other. If desktop_entry is wrong, the error lists the right names. The first start of an app "
    "builds its image, which can take minutes; later starts take under a second. A bundle, made by "
    "save_build_computer or by hand, starts with its app open and its files in place, and can be "
    "reset.",
    {.type = FIELD_OBJECT, .common = op_any_call, .members = members},
    FIELDS({"sandbox_id", FIELD_TEXT, "The provider's own name for it."},
           {"provider", FIELD_TEXT, "What runs it."}, {"base", FIELD_TEXT, "Its Linux release."},
           {"environment", FIELD_TEXT, "Its apps' names, joined by +."},
           {"restored", FIELD_BOOL, "Its processes were restored, not started."},
           {"ports", FIELD_OBJECT,
            "For each that was asked for, its address: 127.0.0.1:PORT, or over HTTP a URL."},
           {"agent", FIELD_OBJECT, "Over HTTP: a url and a token that can only drive it."},
           {"task", FIELD_TEXT, "Its task's name, if it has one."},
           {"prompt", FIELD_TEXT, "What that task asks for."},
           {"warnings", FIELD_LIST, "What does not hold as it was asked for, if anything."},
           {"screenshot", FIELD_OBJECT, "The first frame, or null if its options were refused."}),
    SERVED(SCOPE_NEW_COMPUTER, CALLER_AGENT | CALLER_DRIVING_AGENT, .repeatable = true),
};

#include "actors/guest/driver/desktop.h"

#include "actors/guest/driver/input/keymap.h"
#include "actors/guest/driver/input/player.h"
#include "actors/guest/driver/screen/capture.h"
#include "actors/guest/driver/screen/look.h"
#include "actors/guest/driver/screen/weigh.h"
#include "actors/guest/driver/tools/features.h"
#include "actors/guest/driver/tools/tool.h"
#include "proto/limits.h"

void desktop_release_input(void)
{
    if (devices_check(NULL))
        player_release_all();
}

bool desktop_open(struct error *err)
{
    if (!x11_open(err))
        return false;
    memory_tune(2 * MIB); /* a usual screenshot's buffers, but not a screen's pixels */
    capture_open();
    desktop_release_input(); /* a driver that died in a call may have left something down */
    features_add();
    extension_add(&look_extension);
    extension_add(&weigh_extension);
    return true;
}

void desktop_close(void)
{
    desktop_release_input();
    keymap_restore();
    x11_sync();
}

json_t *desktop_tools(void)
{
    return tool_catalogue(false);
}

static void add_check(json_t *checks, const char *name, bool ok, const char *detail)
{
    json_array_append_new(checks, JSON_OBJECT({"name", json_text(name)}, {"ok", json_boolean(ok)},
                                              {"detail", json_text(detail)}));
}

void desktop_check(json_t *checks)
{
    AUTO_FREE char *size = xformat("%dx%d", capture_width(), capture_height());
    struct picture picture;
    struct error err;
    bool ok = x11_open(&err);
    add_check(checks, "display", ok, ok ? size : err.text);
    ok = capture_screen(&picture, &err);
    add_check(checks, "capture", ok, ok ? size : err.text);
    ok = devices_check(&err);
    add_check(checks, "xtest", ok, ok ? "XTEST is there" : err.text);
}

#include "actors/guest/record/camera.h"

#include <sys/mman.h>
#include <unistd.h>

#include <xcb/damage.h>
#include <xcb/shm.h>
#include <xcb/xfixes.h>

#include "actors/guest/x11/x11.h"
#include "actors/runtime/files/file.h"

static struct {
    struct canvas canvas;
    xcb_shm_seg_t segment; /* XCB_NONE where the server cannot share our memory */
    xcb_damage_damage_t damage;
    xcb_xfixes_region_t region;
    int damage_event;
    bool with_cursor;
    struct rows cursor_rows; /* where the canvas has the cursor painted in */
    struct x11_listener listener;
    loop_fn *on_change;
} camera;

static void on_event(void *arg, const xcb_generic_event_t *event)
{
    if (x11_event_type(event) == camera.damage_event)
        camera.on_change(arg);
}

bool camera_open(bool with_cursor, loop_fn *on_change, void *arg, struct error *err)
{
    if (!x11_open(err))
        return false;
    if (!x11_has_extension(&xcb_xfixes_id) || !x11_has_extension(&xcb_damage_id) ||
        x11_screen()->root_depth != 24)
        return error_set(err, ERROR_UNSUPPORTED,
                         "recording needs an X server with DAMAGE, XFIXES and a depth of 24");
    free(X11_REPLY(xcb_xfixes_query_version(x11(), 2, 0)));
    free(X11_REPLY(xcb_damage_query_version(x11(), 1, 1)));
    camera.with_cursor = with_cursor;
    camera.on_change = on_change;
    camera.damage_event =
        xcb_get_extension_data(x11(), &xcb_damage_id)->first_event + XCB_DAMAGE_NOTIFY;
    camera.damage = xcb_generate_id(x11());
    camera.region = xcb_generate_id(x11());
    xcb_damage_create(x11(), camera.damage, x11_root(), XCB_DAMAGE_REPORT_LEVEL_NON_EMPTY);
    xcb_xfixes_create_region(x11(), camera.region, 0, NULL);
    x11_listen(&camera.listener, on_event, arg);
    return true;
}

static size_t bytes_of_rows(int count)
{
    return (size_t)count * (size_t)camera.canvas.width * sizeof(uint32_t);
}

static void share_memory(int *fd)
{
    if (!x11_has_extension(&xcb_shm_id))
        return;
    xcb_shm_seg_t segment = xcb_generate_id(x11());
    AUTO_FREE xcb_generic_error_t *refusal =
        xcb_request_check(x11(), xcb_shm_attach_fd_checked(x11(), segment, fd_take(fd), false));
    camera.segment = refusal ? XCB_NONE : segment;
}

static bool resize(int width, int height, struct error *err)
{
    if (camera.segment)
        xcb_shm_detach(x11(), camera.segment);
    if (camera.canvas.pixels)
        munmap(camera.canvas.pixels, bytes_of_rows(camera.canvas.height));
    camera.segment = XCB_NONE;
    camera.canvas = (struct canvas){NULL, width, height};

    AUTO_FD int fd = memfd_create("screen", MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, (off_t)bytes_of_rows(height)) < 0)
        return error_errno(err, "make room for the screen");
    void *pixels = mmap(NULL, bytes_of_rows(height), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (pixels == MAP_FAILED)
        return error_errno(err, "map the screen");
    camera.canvas.pixels = pixels;
    share_memory(&fd);
    return true;
}

static bool read_rows(struct rows rows)
{
    if (rows.end <= rows.first)
        return true;
    const int16_t y = (int16_t)rows.first;
    const uint16_t width = (uint16_t)camera.canvas.width, height = (uint16_t)(rows.end - y);
    if (camera.segment) {
        AUTO_FREE void *reply = X11_REPLY(xcb_shm_get_image(
            x11(), x11_root(), 0, y, width, height, UINT32_MAX, XCB_IMAGE_FORMAT_Z_PIXMAP,
            camera.segment, (uint32_t)bytes_of_rows(y)));
        return reply != NULL;
    }
    AUTO_FREE xcb_get_image_reply_t *image = X11_REPLY(xcb_get_image(
        x11(), XCB_IMAGE_FORMAT_Z_PIXMAP, x11_root(), 0, y, width, height, UINT32_MAX));
    if (!image || (size_t)xcb_get_image_data_length(image) != bytes_of_rows(height))
        return false;
    memcpy((char *)camera.canvas.pixels + bytes_of_rows(y), xcb_get_image_data(image),
           bytes_of_rows(height));
    return true;
}

static struct rows on_screen(int first, int count)
{
    return (struct rows){MAX(first, 0), MIN(first + count, camera.canvas.height)};
}

static struct rows span(struct rows a, struct rows b)
{
    if (a.end <= a.first || b.end <= b.first)
        return a.end <= a.first ? b : a;
    return (struct rows){MIN(a.first, b.first), MAX(a.end, b.end)};
}

/* `over` has its alpha multiplied in. */
static uint32_t blend(uint32_t over, uint32_t under)
{
    uint32_t clear = 255 - (over >> 24), result = 0;
    for (int shift = 0; shift < 24; shift += 8)
        result |= MIN((over >> shift & 0xff) + (under >> shift & 0xff) * clear / 255, 255) << shift;
    return result;
}

/* The server leaves the cursor out of its images. */
static struct rows paint_cursor(void)
{
    AUTO_FREE xcb_xfixes_get_cursor_image_reply_t *cursor =
        X11_REPLY(xcb_xfixes_get_cursor_image(x11()));
    if (!cursor)
        return (struct rows){0};
    const uint32_t *image = xcb_xfixes_get_cursor_image_cursor_image(cursor);
    const int left = cursor->x - cursor->xhot, top = cursor->y - cursor->yhot;
    const struct rows rows = on_screen(top, cursor->height);
    for (int y = rows.first; y < rows.end; y++) {
        for (int x = MAX(left, 0); x < MIN(left + cursor->width, camera.canvas.width); x++) {
            uint32_t *pixel = &camera.canvas.pixels[y * camera.canvas.width + x];
            *pixel = blend(image[(y - top) * cursor->width + x - left], *pixel);
        }
    }
    return rows;
}

static const struct canvas *give_up(struct error *err)
{
    error_fill(err, ERROR_DEVICE_UNAVAILABLE, "the X server does not give the screen's image");
    return NULL;
}

const struct canvas *camera_shoot(struct rows *changed, struct error *err)
{
    /* The damage is taken first, so that what is drawn meanwhile counts towards the next shot. */
    xcb_damage_subtract(x11(), camera.damage, XCB_NONE, camera.region);
    xcb_xfixes_fetch_region_cookie_t asked_damage = xcb_xfixes_fetch_region(x11(), camera.region);
    xcb_get_geometry_cookie_t asked_size = xcb_get_geometry(x11(), x11_root());
    AUTO_FREE xcb_xfixes_fetch_region_reply_t *damage = X11_REPLY(asked_damage);
    AUTO_FREE xcb_get_geometry_reply_t *size = X11_REPLY(asked_size);
    if (!damage || !size)
        return give_up(err);
    *changed = span(on_screen(damage->extents.y, damage->extents.height), camera.cursor_rows);
    if (size->width != camera.canvas.width || size->height != camera.canvas.height) {
        if (!resize(size->width, size->height, err))
            return NULL;
        *changed = (struct rows){0, size->height};
    }
    if (!read_rows(*changed))
        return give_up(err);
    if (camera.with_cursor)
        camera.cursor_rows = paint_cursor();
    *changed = span(*changed, camera.cursor_rows);
    return &camera.canvas;
}

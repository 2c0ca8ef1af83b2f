#include "actors/guest/driver/screen/capture.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <xcb/shm.h>

#include "actors/guest/driver/screen/damage.h"
#include "actors/guest/x11/x11.h"
#include "actors/runtime/files/file.h"

static struct {
    int width, height;
    bool size_is_new;
    struct x11_listener resizes;
    uint8_t *pixels;
    size_t size;
    bool is_kept_up; /* the pixels are the screen's, but for what damage_take() will tell */
    uint64_t serial, *row_serials; /* of the capture that last read each row */
    int row_count;
    xcb_shm_seg_t segment; /* XCB_NONE where the server cannot share the memory */
} screen;

static void on_event(UNUSED void *arg, const xcb_generic_event_t *event)
{
    const xcb_configure_notify_event_t *change = (const xcb_configure_notify_event_t *)event;
    if (event->response_type == XCB_CONFIGURE_NOTIFY && change->window == x11_root()) {
        screen.width = change->width;
        screen.height = change->height;
        screen.size_is_new = true;
    }
}

void capture_open(void)
{
    screen.width = x11_screen()->width_in_pixels;
    screen.height = x11_screen()->height_in_pixels;
    screen.size_is_new = true;
    x11_listen(&screen.resizes, on_event, NULL);
}

int capture_width(void)
{
    return screen.width;
}

int capture_height(void)
{
    return screen.height;
}

static bool is_bgrx(void)
{
    const xcb_setup_t *setup = xcb_get_setup(x11());
    const xcb_format_t *formats = xcb_setup_pixmap_formats(setup);
    for (size_t i = 0; i < setup->pixmap_formats_len; i++)
        if (formats[i].depth == 24 && x11_screen()->root_depth == 24)
            return formats[i].bits_per_pixel == 32 &&
                   setup->image_byte_order == XCB_IMAGE_ORDER_LSB_FIRST;
    return false;
}

/* Passing a descriptor takes MIT-SHM 1.2, and would break a connection that is not local. */
static bool can_share(void)
{
    int family = 0;
    socklen_t size = sizeof(family);
    getsockopt(xcb_get_file_descriptor(x11()), SOL_SOCKET, SO_DOMAIN, &family, &size);
    if (family != AF_UNIX || !x11_has_extension(&xcb_shm_id))
        return false;
    AUTO_FREE xcb_shm_query_version_reply_t *version = X11_REPLY(xcb_shm_query_version(x11()));
    return version && (version->major_version > 1 || version->minor_version >= 2);
}

static void stop_sharing(void)
{
    if (screen.segment)
        xcb_shm_detach(x11(), screen.segment);
    screen.segment = XCB_NONE;
}

static bool make_room(size_t size, struct error *err)
{
    if (!is_bgrx())
        return error_set(err, ERROR_UNSUPPORTED,
                         "the screen has depth %d; start the X server with depth 24",
                         x11_screen()->root_depth);
    AUTO_FD int fd = memfd_create("screen", MFD_CLOEXEC);
    void *pixels = MAP_FAILED;
    if (fd >= 0 && ftruncate(fd, (off_t)size) == 0)
        pixels = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (pixels == MAP_FAILED)
        return error_errno(err, "make room for the screen's pixels");
    stop_sharing();
    if (screen.pixels)
        munmap(screen.pixels, screen.size);
    screen.pixels = pixels;
    screen.size = size;
    screen.size_is_new = screen.is_kept_up = false;
    screen.row_count = screen.height;
    screen.row_serials = xrealloc(screen.row_serials, (size_t)screen.height * sizeof(uint64_t));
    if (can_share()) {
        screen.segment = xcb_generate_id(x11());
        xcb_shm_attach_fd(x11(), screen.segment, fd_take(&fd), false);
    }
    return true;
}

static size_t bytes_of_rows(int count)
{
    return (size_t)count * (size_t)screen.width * PIXEL_BGRX;
}

static bool read_shared(int top, int count)
{
    AUTO_FREE void *reply = X11_REPLY(xcb_shm_get_image(
        x11(), x11_root(), 0, (int16_t)top, (uint16_t)screen.width, (uint16_t)count, UINT32_MAX,
        XCB_IMAGE_FORMAT_Z_PIXMAP, screen.segment, (uint32_t)bytes_of_rows(top)));
    return reply != NULL;
}

static bool read_through_socket(int top, int count)
{
    AUTO_FREE xcb_get_image_reply_t *reply =
        X11_REPLY(xcb_get_image(x11(), XCB_IMAGE_FORMAT_Z_PIXMAP, x11_root(), 0, (int16_t)top,
                                (uint16_t)screen.width, (uint16_t)count, UINT32_MAX));
    if (!reply || (size_t)xcb_get_image_data_length(reply) != bytes_of_rows(count))
        return false;
    memcpy(screen.pixels + bytes_of_rows(top), xcb_get_image_data(reply), bytes_of_rows(count));
    return true;
}

static bool read_rows(int top, int end)
{
    screen.serial++;
    for (int y = top; y < end; y++)
        screen.row_serials[y] = screen.serial;
    return (screen.segment && read_shared(top, end - top)) || read_through_socket(top, end - top);
}

/* If the app draws between our asking and our reading, the rows that we keep are of another moment
 * than those that we read. One read of them all has no such seam. */
static bool read_what_was_drawn(void)
{
    struct box drawn = damage_take();
    int top = MAX(drawn.y0, 0), end = MIN(drawn.y1, screen.height);
    if (!screen.is_kept_up || end - top == screen.height)
        return read_rows(0, screen.height);
    return top >= end ||
           (read_rows(top, end) && (box_is_empty(damage_take()) || read_rows(0, screen.height)));
}

static bool read_all(void)
{
    return read_rows(0, screen.height);
}

static bool capture(bool (*read_pixels)(void), struct picture *picture, struct error *err)
{
    if (!x11_open(err) || (screen.size_is_new && !make_room(bytes_of_rows(screen.height), err)))
        return false;
    screen.is_kept_up = read_pixels();
    if (!screen.is_kept_up)
        return error_set(err, ERROR_DEVICE_UNAVAILABLE,
                         "the X server gave no picture of the screen");
    *picture =
        (struct picture){screen.pixels, PIXEL_BGRX, screen.width, screen.height, bytes_of_rows(1)};
    return true;
}

bool capture_screen(struct picture *picture, struct error *err)
{
    return capture(read_what_was_drawn, picture, err);
}

bool capture_screen_afresh(struct picture *picture, struct error *err)
{
    return capture(read_all, picture, err);
}

uint64_t capture_serial(void)
{
    return screen.serial;
}

bool capture_row_is_newer(int y, uint64_t serial)
{
    return y >= screen.row_count || screen.row_serials[y] > serial;
}

/* The least that a screenshot and input can cost on $DISPLAY, with no protocol around them.
 *
 * Each line of stdin is a command, which is answered by a line with its milliseconds:
 *   grab         MIT-SHM, BGRX to RGB, and ISA-L's deflate at level 1
 *   click X Y    XTEST, until the X server has it
 *   type TEXT    the same, for ASCII, with no delay between keys */
#include <stdio.h>
#include <time.h>

#include <isa-l/igzip_lib.h>
#include <xcb/xtest.h>
#ifdef __x86_64__
#include <tmmintrin.h>
#endif

#include "actors/guest/driver/screen/capture.h"
#include "actors/guest/x11/x11.h"
#include "proto/limits.h"
#include "proto/text.h"

#define MOST_RGB_BYTES ((size_t)LIMIT_SCREEN_SIDE * LIMIT_SCREEN_SIDE * PIXEL_RGB)
#define STORE_SLACK 16
#define KEYSYM_SHIFT 0xffe1

static struct key {
    xcb_keycode_t code;
    bool shifted;
} keys[128], shift;

#ifdef __x86_64__
/* Screens are a multiple of four pixels in size. */
__attribute__((target("ssse3"))) static void convert(uint8_t *to, const uint8_t *from, size_t count)
{
    const __m128i order = _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1);
    for (size_t i = 0; i < count; i += 4)
        _mm_storeu_si128((__m128i *)(to + 3 * i),
                         _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)(from + 4 * i)), order));
}
#else
static void convert(uint8_t *restrict to, const uint8_t *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t channel = 0; channel < 3; channel++)
            to[3 * i + channel] = from[4 * i + 2 - channel];
}
#endif

static bool grab(UNUSED const char *operand)
{
    static uint8_t rgb[MOST_RGB_BYTES + STORE_SLACK], packed[MOST_RGB_BYTES];
    static uint8_t tables[ISAL_DEF_LVL1_MEDIUM];
    static struct isal_zstream stream;
    struct picture picture;
    if (!capture_screen_afresh(&picture, NULL))
        return false;
    size_t count = (size_t)picture.width * (size_t)picture.height;
    if (count * PIXEL_RGB > MOST_RGB_BYTES)
        return false;
    convert(rgb, picture_row(&picture, 0), count);
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = tables;
    stream.level_buf_size = sizeof(tables);
    stream.next_in = rgb;
    stream.avail_in = (uint32_t)(count * PIXEL_RGB);
    stream.next_out = packed;
    stream.avail_out = sizeof(packed);
    stream.end_of_stream = 1;
    return isal_deflate_stateless(&stream) == COMP_OK;
}

static void send_event(uint8_t type, uint8_t detail, long x, long y)
{
    xcb_test_fake_input(x11(), type, detail, XCB_CURRENT_TIME, XCB_NONE, (int16_t)x, (int16_t)y, 0);
}

static bool click(const char *point)
{
    char *rest;
    long x = strtol(point, &rest, 10);
    send_event(XCB_MOTION_NOTIFY, 0, x, strtol(rest, NULL, 10));
    send_event(XCB_BUTTON_PRESS, XCB_BUTTON_INDEX_1, 0, 0);
    send_event(XCB_BUTTON_RELEASE, XCB_BUTTON_INDEX_1, 0, 0);
    return x11_sync();
}

static bool type(const char *text)
{
    for (; *text != '\n' && *text; text++) {
        struct key key = keys[*text & 0x7f];
        if (key.shifted)
            send_event(XCB_KEY_PRESS, shift.code, 0, 0);
        send_event(XCB_KEY_PRESS, key.code, 0, 0);
        send_event(XCB_KEY_RELEASE, key.code, 0, 0);
        if (key.shifted)
            send_event(XCB_KEY_RELEASE, shift.code, 0, 0);
    }
    return x11_sync();
}

static bool read_keymap(void)
{
    const xcb_setup_t *setup = xcb_get_setup(x11());
    int count = setup->max_keycode - setup->min_keycode + 1;
    AUTO_FREE xcb_get_keyboard_mapping_reply_t *map =
        X11_REPLY(xcb_get_keyboard_mapping(x11(), setup->min_keycode, (uint8_t)count));
    /* Backwards, so that the first key with a character is the one that stays. */
    for (int i = 2 * count - 1; map && i >= 0; i--) {
        xcb_keysym_t keysym =
            xcb_get_keyboard_mapping_keysyms(map)[i / 2 * map->keysyms_per_keycode + i % 2];
        struct key key = {(xcb_keycode_t)(setup->min_keycode + i / 2), i % 2};
        if (keysym == KEYSYM_SHIFT)
            shift = key;
        else if (keysym < COUNT_OF(keys))
            keys[keysym] = key;
    }
    return map != NULL;
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static bool obey(const char *line)
{
    static const struct {
        const char *start;
        bool (*run)(const char *operand);
    } commands[] = {{"grab", grab}, {"click ", click}, {"type ", type}};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_starts(line, commands[i].start))
            return commands[i].run(line + strlen(commands[i].start));
    return false;
}

int main(void)
{
    struct error err = {.text = "cannot read the keymap"};
    if (!x11_open(&err) || !read_keymap()) {
        fprintf(stderr, "floor-screen: %s\n", err.text);
        return 1;
    }
    capture_open();
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        double began_ms = now_ms();
        if (!obey(line)) {
            fprintf(stderr, "floor-screen: cannot %s", line);
            return 1;
        }
        printf("%f\n", now_ms() - began_ms);
        fflush(stdout);
    }
    return 0;
}

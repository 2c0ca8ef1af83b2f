#include "tests/unit/unit.h"

#include "actors/guest/driver/screen/png.h"

/* Noise, so that the output outgrows its first buffer. */
static uint8_t *new_noise(size_t size)
{
    uint8_t *bytes = xalloc(size);
    uint32_t state = 1;
    for (size_t i = 0; i < size; i++) {
        state = state * 1664525 + 1013904223;
        bytes[i] = (uint8_t)(state >> 24);
    }
    return bytes;
}

static bool cut_equals(const struct buf *cut, const struct picture *picture, struct box box)
{
    const uint8_t *rgb = (const uint8_t *)cut->data;
    if (cut->size != (size_t)(box.x1 - box.x0) * (size_t)(box.y1 - box.y0) * PIXEL_RGB)
        return false;
    for (int y = box.y0; y < box.y1; y++) {
        for (int x = box.x0; x < box.x1; x++, rgb += PIXEL_RGB) {
            const uint8_t *pixel = picture_row(picture, y) + (size_t)x * picture->format;
            int red = picture->format == PIXEL_BGRX ? 2 : 0;
            if (rgb[0] != pixel[red] || rgb[1] != pixel[1] || rgb[2] != pixel[2 - red])
                return false;
        }
    }
    return true;
}

static void a_cut_gives_back_the_pixels(UNUSED void **state)
{
    static const struct {
        const char *name;
        enum pixel_format format;
        int width, height;
        struct box box;
    } cases[] = {
        {"one pixel", PIXEL_BGRX, 1, 1, {0, 0, 1, 1}},
        {"a width that leaves a tail", PIXEL_BGRX, 7, 3, {0, 0, 7, 3}},
        {"many strips", PIXEL_BGRX, 1283, 400, {0, 0, 1283, 400}},
        {"the far corner", PIXEL_BGRX, 640, 480, {639, 479, 640, 480}},
        {"the middle of a crop", PIXEL_RGB, 501, 300, {100, 50, 333, 251}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t stride = (size_t)cases[i].width * cases[i].format;
        AUTO_FREE uint8_t *pixels = new_noise(stride * (size_t)cases[i].height);
        const struct picture picture = {pixels, cases[i].format, cases[i].width, cases[i].height,
                                        stride};
        AUTO_BUF struct buf png = {0};
        AUTO_BUF struct buf cut = {0};
        png_encode(&png, &picture);
        png_cut(&cut, &png, cases[i].box);
        if (!cut_equals(&cut, &picture, cases[i].box))
            fail_msg("%s", cases[i].name);
    }
}

static bool same_bytes(const struct buf *one, const struct buf *other)
{
    return one->size == other->size && memcmp(one->data, other->data, one->size) == 0;
}

static void reused_bands_change_no_byte(UNUSED void **state)
{
    const int width = 1280, height = 200;
    size_t stride = (size_t)width * PIXEL_BGRX;
    AUTO_FREE uint8_t *pixels = new_noise(stride * (size_t)height);
    memset(pixels, 200, stride * (size_t)height / 2);
    const struct picture picture = {pixels, PIXEL_BGRX, width, height, stride};
    const struct picture other = {pixels, PIXEL_BGRX, 1, 1, PIXEL_BGRX};
    const struct box all = {0, 0, width, height};
    for (int y = 0; y < height; y += y < height - 12 ? 11 : 1) {
        AUTO_BUF struct buf reusing = {0}, between = {0}, afresh = {0}, cut = {0};
        pixels[(size_t)y * stride + (size_t)(y * 37 % width) * PIXEL_BGRX] ^= 1;
        png_encode(&reusing, &picture);
        png_encode(&between, &other);
        png_encode(&afresh, &picture);
        png_cut(&cut, &reusing, all);
        assert_true(same_bytes(&reusing, &afresh) && cut_equals(&cut, &picture, all));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_cut_gives_back_the_pixels),
                                       cmocka_unit_test(reused_bands_change_no_byte)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

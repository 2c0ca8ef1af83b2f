#include "actors/computer/picture.h"

#include "proto/buf.h"
#include "tests/unit/unit.h"

enum {
    WIDTH = 5,
    HEIGHT = 3,
    PIXEL = 3,
    ROW = WIDTH * PIXEL,
    FILTERS = 5
};

static int predict(int filter, int left, int up, int corner)
{
    int guess = left + up - corner;
    int nearest = abs(guess - up) < abs(guess - left) ? up : left;
    nearest = abs(guess - corner) < abs(guess - nearest) ? corner : nearest;
    const int predictions[FILTERS] = {0, left, up, (left + up) / 2, nearest};
    return predictions[filter];
}

/* Its one deflate block is stored, and its checksums, which are not read, are zeros. */
static void write_png(struct buf *png, uint8_t pixels[HEIGHT][ROW], int filter)
{
    const uint8_t size = HEIGHT * (ROW + 1);
    const uint8_t head[] = {0x89,
                            'P',
                            'N',
                            'G',
                            '\r',
                            '\n',
                            0x1a,
                            '\n',
                            0,
                            0,
                            0,
                            13,
                            'I',
                            'H',
                            'D',
                            'R',
                            0,
                            0,
                            0,
                            WIDTH,
                            0,
                            0,
                            0,
                            HEIGHT,
                            8,
                            2,
                            0,
                            0,
                            0,
                            0,
                            0,
                            0,
                            0,
                            0,
                            0,
                            0,
                            size + 7,
                            'I',
                            'D',
                            'A',
                            'T',
                            0x78,
                            1,
                            1,
                            size,
                            0,
                            (uint8_t)~size,
                            0xff};
    buf_add(png, head, sizeof(head));
    for (int y = 0; y < HEIGHT; y++) {
        uint8_t row[ROW + 1] = {(uint8_t)filter};
        for (int x = 0; x < ROW; x++)
            row[x + 1] =
                (uint8_t)(pixels[y][x] - predict(filter, x >= PIXEL ? pixels[y][x - PIXEL] : 0,
                                                 y ? pixels[y - 1][x] : 0,
                                                 y && x >= PIXEL ? pixels[y - 1][x - PIXEL] : 0));
        buf_add(png, row, sizeof(row));
    }
    buf_add(png, "\0\0\0", 4);
}

static void one_odd_byte_anywhere_is_seen_under_every_filter(UNUSED void **state)
{
    for (int filter = 0; filter < FILTERS; filter++) {
        for (int odd = -1; odd < HEIGHT * ROW; odd++) {
            uint8_t pixels[HEIGHT][ROW];
            for (int at = 0; at < HEIGHT * ROW; at++)
                pixels[at / ROW][at % ROW] = (uint8_t)(201 - at % PIXEL * 90 + (at == odd));
            AUTO_BUF struct buf png = {0};
            write_png(&png, pixels, filter);
            if (picture_is_blank(png.data, png.size) != (odd < 0))
                fail_msg("filter %d, odd byte %d", filter, odd);
            assert_false(picture_is_blank(png.data, png.size - 5));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_odd_byte_anywhere_is_seen_under_every_filter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

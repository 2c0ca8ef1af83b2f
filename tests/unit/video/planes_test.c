#include "tests/unit/unit.h"

#include "actors/guest/record/planes.h"

#define WIDTH 101
#define HEIGHT 75

static uint32_t pixels[WIDTH * HEIGHT];
static const struct canvas canvas = {pixels, WIDTH, HEIGHT};

static void paint(struct rows rows, uint32_t colour)
{
    for (int i = rows.first * WIDTH; i < rows.end * WIDTH; i++)
        pixels[i] = colour;
}

static void colours_are_those_of_bt709(UNUSED void **state)
{
    static const struct {
        uint32_t colour;
        int y, u, v;
    } cases[] = {
        {0x000000, 16, 128, 128}, {0xffffffff, 235, 128, 128}, {0xff0000, 63, 102, 240},
        {0x00ff00, 173, 42, 26},  {0x0000ff, 32, 240, 118},
    };
    struct planes planes;
    planes_init(&planes, &canvas, WIDTH);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        paint((struct rows){0, HEIGHT}, cases[i].colour);
        planes_update(&planes, &canvas, (struct rows){0, HEIGHT});
        if (abs(*planes.y - cases[i].y) > 1 || abs(*planes.u - cases[i].u) > 1 ||
            abs(*planes.v - cases[i].v) > 1)
            fail_msg("%06x: got %d %d %d", cases[i].colour, *planes.y, *planes.u, *planes.v);
    }
    planes_free(&planes);
}

static void updating_a_row_equals_updating_all(UNUSED void **state)
{
    static const int edges[] = {WIDTH, 90, 64, 20};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        struct planes partly, wholly;
        planes_init(&partly, &canvas, edges[i]);
        planes_init(&wholly, &canvas, edges[i]);
        assert_in_range(partly.width, edges[i] - 1, edges[i]);
        assert_int_equal((partly.width | partly.height) & 1, 0);
        planes_update(&partly, &canvas, (struct rows){0, HEIGHT});
        for (int row = 0; row < HEIGHT; row++) {
            paint((struct rows){row, row + 1}, ~pixels[(size_t)row * WIDTH]);
            planes_update(&partly, &canvas, (struct rows){row, row + 1});
            planes_update(&wholly, &canvas, (struct rows){0, HEIGHT});
            if (memcmp(partly.y, wholly.y, (size_t)(partly.width * partly.height * 3 / 2)) != 0)
                fail_msg("edge %d, row %d", edges[i], row);
        }
        planes_free(&partly);
        planes_free(&wholly);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_are_those_of_bt709),
        cmocka_unit_test(updating_a_row_equals_updating_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

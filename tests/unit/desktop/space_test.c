#include "tests/unit/unit.h"

#include "actors/guest/driver/screen/space.h"

#define REFUSED (-1)

static const struct frame crop = {.id = "f2", .box = {100, 50, 300, 150}, .place = {100, 50, 1, 1}};

static void points_reach_the_screen_or_are_refused(UNUSED void **state)
{
    static const struct {
        const char *name;
        int norm_scale;
        double x, y;
        struct point want;
    } cases[] = {
        {"the corner", 0, 0, 0, {100, 50}},
        {"fractions round down", 0, 199.9, 0.9, {299, 50}},
        {"just left of it", 0, -0.1, 0, {REFUSED}},
        {"the width", 0, 200, 0, {REFUSED}},
        {"the height", 0, 0, 100, {REFUSED}},
        {"beyond any integer", 0, 1e300, 0, {REFUSED}},
        {"the norm middle", 1000, 500, 500, {200, 100}},
        {"the norm edge is the last pixel", 1000, 1000, 1000, {299, 149}},
        {"a scale of one", 1, 0.25, 0.5, {150, 100}},
        {"past the norm edge", 1000, 1000.5, 0, {REFUSED}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct point got = {REFUSED, 0};
        struct error err = {0};
        bool ok = space_point(&(struct space){&crop, cases[i].norm_scale}, cases[i].x, cases[i].y,
                              &got, &err);
        if (got.x != cases[i].want.x || got.y != cases[i].want.y ||
            (!ok && err.code != ERROR_OUT_OF_BOUNDS))
            fail_msg("%s: got (%d, %d) %s", cases[i].name, got.x, got.y, err.text);
    }
}

static void a_shrunken_frames_pixel_is_found_again_from_the_screen(UNUSED void **state)
{
    const int side = 1279;
    for (int width = side / 10; width <= side; width += 7) {
        const struct frame frame = {.box = {0, 0, width, 1},
                                    .place = {0, 0, (double)side / width, 1}};
        for (int x = 0; x < width; x++) {
            struct point got;
            assert_true(space_point(&(struct space){&frame}, x, 0, &got, NULL));
            assert_in_range(got.x, 0, side - 1);
            assert_int_equal(placement_find(frame.place, got).x, x);
        }
    }
}

static void regions_round_outwards_or_are_refused(UNUSED void **state)
{
    static const struct {
        const char *region;
        int norm_scale;
        struct box want;
        enum error_code code;
    } cases[] = {
        {"[0, 0, 200, 100]", 0, {0, 0, 200, 100}, ERROR_FAILED},
        {"[1.9, 1.9, 2.1, 2.1]", 0, {1, 1, 3, 3}, ERROR_FAILED},
        {"[500, 0, 1000, 1000]", 1000, {100, 0, 200, 100}, ERROR_FAILED},
        {"[0, 0, 1001, 1000]", 1000, {0}, ERROR_OUT_OF_BOUNDS},
        {"[0, 0, 201, 100]", 0, {0}, ERROR_OUT_OF_BOUNDS},
        {"[-1, 0, 10, 10]", 0, {0}, ERROR_OUT_OF_BOUNDS},
        {"[50, 50, 20, 20]", 0, {0}, ERROR_OUT_OF_BOUNDS},
        {"[0, 0, 1e300, 10]", 0, {0}, ERROR_OUT_OF_BOUNDS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *region = json_loads(cases[i].region, 0, NULL);
        struct box got = {0};
        struct error err = {0};
        space_region(&(struct space){&crop, cases[i].norm_scale}, region, &got, &err);
        if (memcmp(&got, &cases[i].want, sizeof(got)) != 0 || err.code != cases[i].code)
            fail_msg("%s: got [%d, %d, %d, %d] %s", cases[i].region, got.x0, got.y0, got.x1, got.y1,
                     err.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_reach_the_screen_or_are_refused),
        cmocka_unit_test(a_shrunken_frames_pixel_is_found_again_from_the_screen),
        cmocka_unit_test(regions_round_outwards_or_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

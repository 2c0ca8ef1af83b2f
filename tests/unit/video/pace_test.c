#include "tests/unit/unit.h"

#include "actors/guest/record/pace.h"

#define MINUTE_MS 60000

/* Plays a minute at 10 frames a second, and gives the number of frames. */
static int64_t frames_in_a_minute(bool changing, int64_t cpu_us, size_t bytes)
{
    struct pace pace = {.tick_ms = 100};
    for (int64_t now_ms = 0; now_ms < MINUTE_MS;) {
        int64_t before_ms = pace.frame_ms, time_ms = pace_begin_frame(&pace, now_ms + 3);
        assert_int_equal(time_ms % pace.tick_ms, 0);
        assert_in_range(time_ms - before_ms, 0, LIMIT_FRAME_GAP_MS);
        pace_end_frame(&pace, cpu_us, bytes);
        now_ms = changing ? pace_after_change(&pace, now_ms + 20) : pace_when_still(&pace);
    }
    return pace.frames;
}

static void frames_follow_the_screen_and_their_cost(UNUSED void **state)
{
    static const struct {
        const char *name;
        bool changing;
        int64_t cpu_us;
        size_t bytes;
        int64_t least, most;
    } cases[] = {
        {"a still screen", false, 4000, 100, 60, 70},
        {"cheap changes", true, 4000, 100, 600, 600},
        {"frames of 60 ms keep to a fifth of a core", true, 60000, 100, 200, 200},
        {"large frames keep to the bytes, after a burst", true, 4000, 256 * KIB, 120, 140},
        {"no cost stops the film", true, 5000000, 4 * MIB, 60, 62},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t frames = frames_in_a_minute(cases[i].changing, cases[i].cpu_us, cases[i].bytes);
        if (frames < cases[i].least || frames > cases[i].most)
            fail_msg("%s: %d frames", cases[i].name, (int)frames);
    }
}

static void two_frames_never_share_a_time(UNUSED void **state)
{
    struct pace pace = {.tick_ms = 200};
    assert_int_equal(pace_begin_frame(&pace, 0), 0);
    assert_int_equal(pace_begin_frame(&pace, 1), 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_follow_the_screen_and_their_cost),
        cmocka_unit_test(two_frames_never_share_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

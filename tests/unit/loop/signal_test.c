#include <signal.h>

#include "actors/runtime/loop/loop.h"
#include "tests/unit/unit.h"

static void note(void *arg)
{
    *(bool *)arg = true;
}

static void a_pending_signal_goes_to_the_new_handler(UNUSED void **state)
{
    bool first = false, second = false, late = false;
    struct timer limit = {0};
    loop_on_signal(SIGCHLD, note, &first);
    raise(SIGCHLD);
    loop_on_signal(SIGCHLD, note, &second);
    timer_start(&limit, 1000, note, &late);
    loop_turn();
    timer_stop(&limit);
    assert_true(second && !first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_pending_signal_goes_to_the_new_handler)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "actors/computer/await.h"

#include "actors/runtime/loop/loop.h"

static bool interrupted;
static struct error reason;

void await_interrupt(const struct error *why)
{
    if (!interrupted)
        reason = *why;
    interrupted = true;
}

void await_clear(void)
{
    interrupted = false;
}

bool await_interrupted(struct error *err)
{
    if (interrupted && err)
        *err = reason;
    return interrupted;
}

static void set_flag(void *flag)
{
    *(bool *)flag = true;
}

static void turn_until(const bool *flag, const bool *other, int64_t timeout_ms)
{
    bool late = false;
    struct timer deadline = {0};
    if (timeout_ms != AWAIT_FOREVER)
        timer_start(&deadline, timeout_ms, set_flag, &late);
    while (!*flag && !*other && !late)
        loop_turn();
    timer_stop(&deadline);
}

bool await_flag(const bool *flag, int64_t timeout_ms, struct error *err)
{
    turn_until(flag, &interrupted, timeout_ms);
    return *flag || (!await_interrupted(err) && error_set(err, ERROR_TIMEOUT, "the time ran out"));
}

bool await_flag_anyway(const bool *flag, int64_t timeout_ms)
{
    turn_until(flag, flag, timeout_ms);
    return *flag;
}

bool await_pause(int64_t ms, struct error *err)
{
    turn_until(&interrupted, &interrupted, MAX(ms, 0));
    return !await_interrupted(err);
}

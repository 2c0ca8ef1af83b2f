#include "actors/computer/hold.h"

#include "actors/computer/driver/driver.h"
#include "actors/computer/driver/request.h"
#include "actors/computer/journal.h"
#include "actors/computer/ops/serve.h"
#include "actors/runtime/loop/loop.h"
#include "proto/ops/act.h"

#define RELEASE_WAIT_MS 5000
#define KEYBOARD_SET_PATH "/agentenv/ext/computer-keyboard/set"

/* Whatever the answers, nothing more could be done: the next call will meet any fault itself. */
void hold_release(void)
{
    if (!journal->input_in_doubt && journal->holder == HOLDER_NONE)
        return;
    journal->input_in_doubt = false;
    if (connection_greet(RELEASE_WAIT_MS, &(struct error){0}))
        driver->release_input(RELEASE_WAIT_MS);
    if (!journal->input_in_doubt) /* a cancel may have cut that short */
        journal->holder = HOLDER_NONE;
}

void hold_abandon(void)
{
    journal->input_in_doubt |= journal->holder != HOLDER_NONE;
}

static void on_silence(UNUSED void *arg)
{
    hold_abandon();
}

void hold_count_silence(bool silent)
{
    static struct timer silence;
    if (silent && journal->holder != HOLDER_NONE)
        timer_start(&silence, LIMIT_HOLD_SILENCE_MS, on_silence, NULL);
    else
        timer_stop(&silence);
}

/* Left to itself, a driver lets a key go after 10 s, however busy its caller is. */
static bool allow_long_holds(const char *what, struct reply *reply)
{
    AUTO_RESPONSE struct response response = {0};
    json_auto_t *longest = JSON_OBJECT({"max_hold_ms", json_integer(LIMIT_HOLD_MS)});
    if (request_make(what, &(struct request_spec){.path = KEYBOARD_SET_PATH, .body = longest},
                     &response, reply))
        return true;
    reply_set_applied(reply, "no");
    return false;
}

bool hold_prepare(const struct variant *action, const json_t *arguments, struct reply *reply)
{
    enum holder caller = reply->for_operator ? HOLDER_OPERATOR : HOLDER_AGENT;
    if (!action->read_only && journal->holder != caller)
        hold_release();
    if (!action->holds)
        return true;
    journal->holder = caller;
    return !json_object_get(arguments, "keys") || allow_long_holds(action->name, reply);
}

bool serve_release(UNUSED json_t *arguments, UNUSED struct reply *reply)
{
    hold_release();
    return true;
}

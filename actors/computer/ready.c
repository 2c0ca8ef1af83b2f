#include "actors/computer/ready.h"

#include "actors/computer/await.h"
#include "actors/computer/driver/driver.h"
#include "actors/computer/helper.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/loop/loop.h"
#include "proto/limits.h"

#define LIMIT_READY_S 86400

/* Our driver holds the request until it is ready, or so long: progress then shows what is wrong.
 * Any other must be polled. */
#define HOLD_MS 2000
#define POLL_MS 250

int64_t ready_limit_ms(void)
{
    double seconds = json_get_number(helper_address(), "ready_timeout_s", READY_LEAST_S);
    return (int64_t)(MIN(MAX(seconds, 1), LIMIT_READY_S) * 1000);
}

/* Appends the failing checks, and gives whether one of them is final. */
static bool list_problems(const json_t *status, struct buf *problems)
{
    const char *failed = json_get_text(status, "failed", NULL);
    bool final = failed != NULL;
    buf_add_text(problems, failed ? failed : "");
    const json_t *checks = json_object_get(status, "checks");
    for (size_t i = 0; i < json_array_size(checks) && problems->size < 4 * KIB; i++) {
        const json_t *check = json_array_get(checks, i);
        if (json_get_bool(check, "ok"))
            continue;
        final |= json_get_bool(check, "final");
        buf_format(problems, "%s%s: %s", problems->size ? "; " : "",
                   json_get_text(check, "name", "a check"),
                   json_get_text(check, "detail", "fails"));
    }
    return final;
}

bool ready_await(int64_t deadline_ms, struct error *err)
{
    uplink_set_phase("waiting for the computer's readiness checks");
    for (;;) {
        int64_t asked_ms = loop_now_ms();
        AUTO_RESPONSE struct response response = {0};
        if (!driver->ask_readiness(MAX(MIN(deadline_ms - asked_ms, HOLD_MS), 1), &response))
            return !await_interrupted(err) &&
                   error_set(err, ERROR_FAILED, "its readiness could not be read: %s",
                             response.err.text);
        if (json_get_bool(response.body, "ready"))
            return true;
        AUTO_BUF struct buf problems = {0};
        if (list_problems(response.body, &problems))
            return error_set(err, ERROR_FAILED, "it cannot become ready: %s", buf_text(&problems));
        if (loop_now_ms() >= deadline_ms)
            return error_set(err, ERROR_FAILED, "it was not ready within %lld s: %s",
                             (long long)ready_limit_ms() / 1000, buf_text(&problems));
        uplink_set_line(buf_text(&problems));
        if (!await_pause(asked_ms + POLL_MS - loop_now_ms(), err))
            return false;
    }
}

#include "actors/computer/task/rest.h"

#include "actors/computer/await.h"
#include "actors/computer/driver/connection.h"
#include "actors/computer/journal.h"
#include "actors/runtime/loop/loop.h"

#define LIMIT_REST_PATIENCE_MS 12000 /* beyond quiet_ms */
#define LEAST_PAUSE_MS 5

static bool ask(const struct request_spec *spec, struct response *response, struct error *err)
{
    return connection_ask(spec, response) ||
           (!await_interrupted(err) &&
            error_set(err, ERROR_FAILED, "The computer's driver failed: %s.", response->err.text));
}

bool rest_await(json_t *graded, int64_t quiet_ms, bool *settled, struct error *err)
{
    int64_t deadline_ms = loop_now_ms() + quiet_ms + LIMIT_REST_PATIENCE_MS;
    AUTO_RESPONSE struct response response = {0};
    json_auto_t *settling = JSON_OBJECT({"ms", json_integer(0)}, {"settle", json_true()});
    if (journal->unsettled &&
        !ask(&(struct request_spec){.tool = "computer_wait", .body = settling}, &response, err))
        return false;
    journal->unsettled = false;
    json_auto_t *asked = json_copy(graded);
    for (int64_t left_ms = journal->input_ms + quiet_ms - loop_now_ms();;) {
        if (left_ms > 0 && !await_pause(MIN(left_ms, deadline_ms - loop_now_ms()), err))
            return false;
        response_free(&response);
        JSON_PUT(asked, {"wait_ms", json_integer(MAX(deadline_ms - loop_now_ms(), 1))});
        if (!ask(&(struct request_spec){.path = CARREL_OP("stillness"), .body = asked}, &response,
                 err))
            return false;
        left_ms = quiet_ms - json_get_int(response.body, "unchanged_ms", 0);
        *settled = left_ms <= 0 && json_get_bool(response.body, "idle");
        if (*settled || loop_now_ms() >= deadline_ms)
            return true;
        left_ms = MAX(left_ms, LEAST_PAUSE_MS);
    }
}

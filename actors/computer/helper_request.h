/* Asking the helper to do something to the computer as a whole. Its renewal.h has the requests. */
#pragma once

#include "proto/json.h"

/* Whether this provider's helper takes any. */
bool helper_takes_requests(void);

/* Takes `members`, which may be NULL. Gives the answer as a new object, even if it is an error,
 * which is then in `err` too; or NULL. It waits, and an interruption hangs up. */
json_t *helper_request(const char *op, json_t *members, struct error *err);

static inline bool helper_has_done(const json_t *answer)
{
    return answer && !json_object_get(answer, "error");
}

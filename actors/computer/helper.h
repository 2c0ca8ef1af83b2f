/* The actor's side of the helper, which makes the sandbox and tears it down when its stdin ends. */
#pragma once

#include "proto/json.h"

/* The `first` actor will spawn the helper; any other adopts it. The driver session is opened as
 * soon as the helper says where. `on_loss` is called if the helper ends after that. */
void helper_open(bool first, void (*on_loss)(const char *cause));

/* Spawns it, unless that has been done, and waits for its line. The result is lent. */
const json_t *helper_bring_up(const json_t *plan, struct error *err);

/* Its line, or NULL before it has printed a good one. */
const json_t *helper_address(void);

/* The supervisor has reaped it; or will not tell, having died. */
void helper_learn_status(int status);
void helper_expect_no_status(void);

/* Waits for its end, killing it after `patience_ms`. True if it confirmed that nothing is left. */
bool helper_await_end(int64_t patience_ms);

/* Its exit status and the tail of its stderr, as a new object. */
json_t *helper_describe_output(void);

/* Answering whether the app is ready, at once or when it is. */
#pragma once

#include "actors/runtime/http/http_server.h"

void ready_open(void);

/* Runs the checks once, and answers in the protocol's five fields. */
void ready_serve_once(struct exchange *exchange);

/* Answers with those and {pid, final, on_demand, note}. With a `wait_ms` above 0 the answer is held
 * until the app is ready or cannot become so. `on_demand` is for an app that nobody has launched
 * and need not be; `note` is what else a person should know. */
void ready_serve(struct exchange *exchange, int64_t wait_ms);

/* Takes in a change of the desktop, or news from init. */
void ready_on_change(void *unused);
void ready_on_news(void *unused);

/* Holds all verdicts back while the app is being stopped and launched, and then starts afresh. */
void ready_pause(void);
void ready_resume(void);

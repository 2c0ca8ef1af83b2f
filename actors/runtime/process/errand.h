/* Those of carrel's programs that read one order on stdin, and print one JSON object: the answer,
 * or a failure as json_from_error() makes it. SIGTERM has them clear up and end. */
#pragma once

#include <signal.h>

#include "actors/runtime/process/job.h"

#define ERRAND_JUDGE "carrel-judge"
#define ERRAND_PROVER "carrel-prover"
#define ERRAND_HELPER "carrel-helper"

/* The order may hold a token, so it goes by descriptor. As job_start() otherwise. */
struct job *errand_start(const char *program, const json_t *order, int64_t timeout_ms,
                         job_done_fn *done, void *arg, struct error *err);

/* The same, with NAME=value words laid over our environment. */
struct job *errand_start_with(const char *const *env, const char *program, const json_t *order,
                              int64_t timeout_ms, job_done_fn *done, void *arg, struct error *err);

/* The answer of one that has ended, as a new object; or NULL. */
json_t *errand_read(const char *program, const struct job_result *result, struct error *err);

/* Takes the order, and turns the loop until the answer has come. `cancelled` may be NULL. */
json_t *errand_run(const char *program, json_t *order, const volatile sig_atomic_t *cancelled,
                   struct error *err);

/* For the program itself. The order is a new value, or NULL. The second prints the answer, or else
 * the error, and gives the exit status. */
json_t *errand_take_order(void);
int errand_answer(const json_t *answer, struct error *err);

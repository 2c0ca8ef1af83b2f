/* The invariants that are checked once a trial is over: what was applied, against what the replies
 * said; what the fault may cost; and the log. */
#pragma once

#include "tests/faults/trial.h"

/* Returns only if they all hold. */
void judge_trial(const struct trial *trial);

bool judge_was_applied(const struct trial *trial, const struct request *action);

/* Checks what the server has logged since the last trial. */
void judge_log(const struct cue *cue);

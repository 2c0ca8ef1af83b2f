/* The commands that are about a bundle's tasks, and need no computer. */
#pragma once

#include "actors/helper/plan.h"

/* A new object that has, for each name, the task in normal form or else {"fault": TEXT}. */
json_t *task_commands_describe(const struct plan *plan);

/* Fails with the faults of all the tasks that are not valid. */
bool task_commands_check(const struct plan *plan, struct error *err);

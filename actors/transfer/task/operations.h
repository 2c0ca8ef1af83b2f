/* The operations for tasks. Each adds its answer's members to `result`. */
#pragma once

#include "proto/json.h"

typedef bool task_operation_fn(const json_t *order, json_t *result, struct error *err);

task_operation_fn checkpoint_run; /* {name, trigger, index, windows} */
task_operation_fn draft_run;      /* {versions}: what a stop returns */
task_operation_fn export_run;     /* the tool's arguments */
task_operation_fn grade_run;      /* {task, answer, screen, is_started, is_inline} */
task_operation_fn set_up_run;     /* keeps the files that it names as the started task's seed */
task_operation_fn witness_run;    /* with only {directory}, says whether that may be written */

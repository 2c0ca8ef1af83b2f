/* The tasks of a bundle, as files. These calls block. */
#pragma once

#include "proto/app/task.h"
#include "proto/limits.h"

#define TASK_FOLDER "checks"
#define DEFAULT_QUIET_MS 3000
#define LIMIT_TASK_BYTES (4 * MIB)

/* In a computer's run folder, and in a snapshot's: the task that it was started with; and, if that
 * has a setup, its graded files as the setup left them. */
#define STARTED_TASK_FOLDER "task"
#define STARTED_TASK STARTED_TASK_FOLDER "/task.json"
#define STARTED_TASK_SEED STARTED_TASK_FOLDER "/seed"

/* Adds the name of each JSON file in the tasks' folder, less its ending. */
void task_file_list(int bundle_fd, struct words *names);

/* The task in normal form, with its name, as a new object. Or NULL, with an error that names the
 * file and the JSON path. */
json_t *task_file_read(int bundle_fd, const char *name, struct error *err);

/* Whether the bundle has the folder and the pictures that a task in normal form names, out of every
 * computer's reach; and whether its setup can be played at a reset. */
bool task_file_check(int bundle_fd, const json_t *task, struct error *err);

/* Whether its episodes begin otherwise than the bundle's plain start does. */
bool task_file_shapes_start(const json_t *task);

/* The arguments by which a computer's driver knows the files that its grade reads. */
json_t *task_file_name_graded(const json_t *task);

/* A task: a prompt, and the checks that tell whether it was done. docs/reference/tasks.md has the
 * format. All but task_normalise() take a task, or a check, in its normal form. */
#pragma once

#include "proto/json.h"

#define TASK_FORMAT 1
#define TASK_DRAFT_MARK "REPLACE:" /* begins a draft's prompt, and no task's */
#define TASK_SETTINGS_FILE ".config/dconf/user"

#define LIMIT_TASK_NAME_BYTES 63
#define LIMIT_TASK_CHECKS 32
#define LIMIT_TASK_READERS 8
#define LIMIT_TASK_STEPS 4096
#define LIMIT_QUIET_MS 60000
#define LIMIT_CHECK_LINES 100
#define LIMIT_SHEET_ROWS 1048576
#define LIMIT_SHEET_COLUMNS 16384

/* Checks a task as people type it, inline or from a file, and gives its normal form: ids are filled
 * in, paths are relative to the home, and a check with a reader has that reader's file. A refusal
 * is ERROR_INVALID_REQUEST, and begins with the JSON path. The caller owns the result. */
json_t *task_normalise(const json_t *given, struct error *err);

bool task_is_name(const char *name);

/* Adds the files that its checks and readers name, unless `files` has them. */
void task_list_files(const json_t *task, struct words *files);

/* Whether it has a rest_unchanged with no file. */
bool task_guards_all_documents(const json_t *task);

/* Whether such a check guards the seeded file at that path. */
bool task_is_document(const char *path);

bool task_check_needs_computer(const json_t *check);

/* The file in the home that the check is about, or NULL. */
const char *task_check_file(const json_t *check);

/* Whether the text is a date with a time, which differs in each episode. */
bool task_is_timestamp(const char *text);

/* Counted from 0, with both ends included. */
struct cell_range {
    uint32_t top, left, bottom, right;
};

/* Reads "B2" or "A1:C3". */
bool task_parse_range(const char *text, struct cell_range *range);

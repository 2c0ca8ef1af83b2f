/* Copying a file or folder to or from the computer, a chunk at a time. */
#pragma once

#include "proto/error.h"
#include "proto/json.h"

/* The tool copy_build_computer_files. It adds its members to `result`. */
bool copy_run(const json_t *order, json_t *result, struct error *err);

/* Makes the new host path `to` a copy of `from`, and adds files, bytes and left_out to `result`. */
bool copy_from_computer(const char *from, const char *to, json_t *result, struct error *err);

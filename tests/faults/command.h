/* The host's own programs, such as tar and the Docker CLI. */
#pragma once

#include "proto/memory.h"

/* Runs the words to their end, and gives the first line printed, which the caller frees. A failure
 * ends the trial. */
#define COMMAND(...) command_run((const char *const[]){__VA_ARGS__, NULL})

char *command_run(const char *const *argv);

/* The Python in which agentenv is installed. */
#pragma once

#include "proto/error.h"

#define INTERPRETER_VARIABLE "REA_AGENT_ENV_COMMAND"

/* That of the agent-env command which the variable names: the one on its first line, or else the
 * python3 beside it. The caller frees it. NULL, with ERROR_UNAVAILABLE, if there is none. */
char *interpreter_find(struct error *err);

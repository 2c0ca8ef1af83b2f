/* What an operator may ask of a computer: the agent's tools, and a few that the agent lacks. */
#pragma once

#include "mcp/tool.h"

/* NULL if there is none. */
const struct tool *tool_for_operator(const char *name);

/* carrel's operations as MCP describes them to a client. */
#pragma once

#include "proto/ops/op.h"

/* The list for tools/list, as a new array. */
json_t *tools_describe(enum caller caller);

/* What a client shows its model beside the tools, as a new string. */
json_t *tools_instruct(enum caller caller);

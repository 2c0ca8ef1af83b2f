/* The front end: joins the client's streams, the MCP server and the fleet. */
#pragma once

#include "proto/error.h"

/* Fails only for a bad setting. */
bool front_open(struct error *err);

/* Reads no more, closes every computer, and then stops the loop. */
void front_shut_down(void);

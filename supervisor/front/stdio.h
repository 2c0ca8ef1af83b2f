/* The MCP client on stdin and stdout. The server ends with it. */
#pragma once

void stdio_open(void);

/* Reads no more, closes every computer, and then stops the loop. */
void stdio_shut_down(void *unused);

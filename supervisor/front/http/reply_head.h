/* The head of what a program in a computer answers through a forwarded port. It is not trusted. */
#pragma once

#include "proto/buf.h"

#define LIMIT_REPLY_HEAD_BYTES ((size_t)65536)

/* Appends the head as the client is to have it, and gives its status; or 0 if it is not HTTP.
 * `size` includes the blank line. Unless that status is 101, the new head ends the connection,
 * since another request on it would go to the computer, token and all. */
int reply_head_rewrite(const char *bytes, size_t size, struct buf *out);

/* The output of a child, read on the event loop. It is not trusted, so only its end is kept. */
#pragma once

#include "actors/runtime/loop/loop.h"
#include "proto/buf.h"
#include "proto/error.h"

#define LIMIT_OUTPUT_BYTES ((size_t)256 * 1024)

struct output {
    struct buf kept; /* the last LIMIT_OUTPUT_BYTES */
    int write_fd;    /* for the child */

    bool shown;
    int fd;
    struct watch watch;
    struct buf line;
};

/* Makes the pipe. If `shown`, lines also go to the progress display, and both they and what is
 * kept are made printable; else the bytes are only kept. A zeroed output may be closed and freed.
 */
bool output_open(struct output *output, bool shown, struct error *err);

/* Reads what is in the pipe, and closes it. */
void output_close(struct output *output);
void output_free(struct output *output);

/* The lines that say why a tool failed, as one line. The caller frees it. */
char *output_cause(const struct output *output);

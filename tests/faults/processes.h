/* The processes below this one, which adopts their orphans. No other is ever signalled. */
#pragma once

#include <sys/types.h>

#include "proto/buf.h"

/* The first living process below `root` whose command, with spaces between its words, matches the
 * pattern; or 0. */
pid_t processes_find(pid_t root, const char *pattern);

/* False if that is no living process below this one. */
bool processes_signal(pid_t pid, int signal_number);

/* Appends a line for each process below this one, but for those in `expected`, which ends in 0. */
void processes_describe_others(const pid_t *expected, struct buf *out);

/* Gives whether there were any. */
bool processes_kill_all(void);

size_t processes_count_descriptors(pid_t pid);

/* The processes below this one, which adopts their orphans, and those of its one container. No
 * other is ever signalled. */
#pragma once

#include <sys/types.h>

#include "proto/buf.h"

/* The first living process below `root` whose command, with spaces between its words, matches the
 * pattern; or 0. */
pid_t processes_find(pid_t root, const char *pattern);

/* The same among the children alone, which is much quicker. */
pid_t processes_find_child(pid_t parent, const char *pattern);

size_t processes_count(pid_t root, const char *pattern);

bool processes_match(pid_t pid, const char *pattern);

/* Counts a container's first process, and those below it, as ours. 0 ends that. */
void processes_adopt(pid_t init);

/* False if that is no living process of ours. */
bool processes_signal(pid_t pid, int signal_number);

/* Signals each that matches below `root`, and gives whether there were any. */
bool processes_signal_all(pid_t root, const char *pattern, int signal_number);

/* Appends a line for each process below this one, but for those in `expected`, which ends in 0. */
void processes_describe_others(const pid_t *expected, struct buf *out);

/* Gives whether there were any. */
bool processes_kill_all(void);

size_t processes_count_descriptors(pid_t pid);

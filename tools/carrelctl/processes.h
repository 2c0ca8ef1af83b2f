/* The host's processes, from /proc. It asks none of them, so a frozen one delays nothing. */
#pragma once

#include "actors/runtime/process/process.h"
#include "proto/json.h"

/* All that lived at the first call. */
const struct process_list *processes_all(void);

/* NULL if there is none. */
const struct process *processes_find(pid_t pid);

bool processes_is_stopped(const struct process *process);
bool processes_is_ours(const struct process *process);

/* Adds the words of its command line, or of the start of a long one. */
void processes_arguments(const struct process *process, struct words *arguments);

/* Appends the process and all below it, each before its children, as
 * {pid, parent, depth, state, memory_bytes, name}. Memory is anonymous and resident. */
void processes_add_tree(json_t *list, pid_t root);

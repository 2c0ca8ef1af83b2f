/* Living processes, as /proc shows them, and picking some of them out. It asks none of them, so a
 * frozen one delays nothing. */
#pragma once

#include <sys/types.h>

#include "proto/memory.h"

struct process {
    pid_t pid, parent, session;
    char state;    /* as in proc(5) */
    char name[16]; /* cut to 15 bytes by the kernel */
    int64_t cpu_ms;
    int64_t start_ticks; /* since the boot */
    int64_t resident_bytes;
    bool chosen;
};

/* False for a process that has ended. One that is yet to be reaped is still filled in. */
bool process_read(pid_t pid, struct process *process);

/* Whether any of its threads is running, or waiting for a processor or a disk. */
bool process_busy(pid_t pid);

/* A zeroed one is empty. */
struct process_list {
    struct process *items;
    size_t count;
};

#define AUTO_PROCESSES __attribute__((cleanup(process_list_free)))

/* In the order of their pids. None is chosen at first. */
void process_list_read(struct process_list *list);
void process_list_free(struct process_list *list);

/* NULL if there is none. */
struct process *process_find(const struct process_list *list, pid_t pid);

void process_choose(struct process_list *list, pid_t pid);

/* Adds the descendants of those chosen, and returns how many are chosen then. */
size_t process_choose_descendants(struct process_list *list);

/* Whether its environment has that NAME=value. */
bool process_has_variable(pid_t pid, const char *assignment);

/* Whether it has loaded a file whose name starts so. */
bool process_has_library(pid_t pid, const char *name_start);

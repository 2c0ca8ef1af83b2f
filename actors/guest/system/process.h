/* The computer's living processes, as /proc shows them, and picking some of them out. */
#pragma once

#include <sys/types.h>

#include "proto/memory.h"

/* Init sets it, for each program that it starts, to that program's id. Children inherit it. */
#define PROCESS_MARK "CARREL_PROGRAM"

struct process {
    pid_t pid, parent, session;
    char state;    /* as ps shows it */
    char name[16]; /* cut to 15 bytes by the kernel */
    int64_t cpu_ms;
    bool chosen;
};

/* A zeroed one is empty. */
struct process_list {
    struct process *items;
    size_t count;
};

#define AUTO_PROCESSES __attribute__((cleanup(process_list_free)))

/* In the order of their pids. None is chosen at first. */
void process_list_read(struct process_list *list);
void process_list_free(struct process_list *list);

void process_choose(struct process_list *list, pid_t pid);

/* Chooses what a program has started. Either sign alone would miss some: a daemon leaves its
 * session, and a browser writes over its environment. */
void process_choose_program(struct process_list *list, const char *id, const pid_t *sessions,
                            size_t session_count);

/* Adds the descendants of those chosen, and returns how many are chosen then. */
size_t process_choose_descendants(struct process_list *list);

/* False for a process that has ended, though it may not have been reaped. */
bool process_read(pid_t pid, struct process *process);

/* Whether any of its threads is running, or waiting for a processor or a disk. */
bool process_busy(pid_t pid);

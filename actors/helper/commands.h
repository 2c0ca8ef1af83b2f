/* The commands of carrel-helper. Each returns the exit status. */
#pragma once

#include "proto/memory.h"

struct invocation {
    const char *operand, *second_operand;
    bool json;
};

/* For the actor and the supervisor: up.c and removal.c. */
int command_up(const struct invocation *invocation);
int command_remove(const struct invocation *invocation);
int command_sweep(const struct invocation *invocation);
int command_guard(const struct invocation *invocation);

/* For another helper: workshop_process.c. */
int command_build(const struct invocation *invocation);

/* For carrel's other programs, as errand.h describes: task_commands.c. The order has "bundle", and
 * "op": tasks (task?), grade (task, home, answer?) or agentenv (see export.h). */
int command_errand(const struct invocation *invocation);

/* For people, through carrelctl: listings.c, ahead.c and import_command.c. */
int command_doctor(const struct invocation *invocation);
int command_images(const struct invocation *invocation);
int command_prune(const struct invocation *invocation);
int command_check(const struct invocation *invocation);
int command_prepare(const struct invocation *invocation);
int command_import(const struct invocation *invocation);

/* carrelctl's commands. To add one, add its descriptor to the table, and a part to carrelctl.1. */
#pragma once

#include "tools/carrelctl/command.h"

/* Ends with a zeroed one. */
extern const struct command commands[];

/* NULL if there is none. */
const struct command *commands_find(const char *name);

void commands_print_help(void);

command_fn describe_command; /* describe.c */
command_fn status_command;
command_fn follow_log, follow_tail;
command_fn operate_screenshot, operate_act, operate_run;
command_fn view_command;
command_fn manage_record, manage_restart, manage_close;
command_fn inner_evidence, inner_helper;
command_fn tasks_grade, tasks_prove;

/* Lines for people, on stderr, each in one write and led by the program's name. */
#pragma once

#include "proto/memory.h"

/* `name` must outlive its use. NULL leaves lines bare. */
void log_name(const char *name);

void log_line(const char *format, ...) PRINTF(1, 2);

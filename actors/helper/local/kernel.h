/* The small files through which the kernel is asked and told things, in /proc and /sys. */
#pragma once

#include <stdbool.h>

/* The file's text without its last line end, or "" if it cannot be read. The caller frees it. */
char *kernel_read(const char *folder, const char *name);
bool kernel_says(const char *folder, const char *name, const char *value);

/* In one write, to a file that exists. On failure errno is set. */
bool kernel_write(const char *folder, const char *name, const char *value);

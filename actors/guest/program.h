/* The programs that ship beside carrel-guest. */
#pragma once

/* The path by which to run one. The caller frees it. */
char *guest_program(const char *name);

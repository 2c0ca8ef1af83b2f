/* A scratch copy of the build's layout, in which this program has the places of carrel-actor and
 * carrel-helper. The product finds its inner programs beside itself, and so runs them unawares. */
#pragma once

#include "proto/memory.h"

/* Makes the stage, or exits. Forked children share it. */
void stage_make(const char *build);
void stage_remove(void);

/* A path on the stage. The caller frees it. */
char *stage_path(const char *name);

/* For the stand-ins: each becomes the real program, with these arguments. */
_Noreturn void stage_become_actor(char **argv);
_Noreturn void stage_become_helper(char **argv);

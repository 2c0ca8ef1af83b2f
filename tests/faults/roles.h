/* What this program does when the product runs it, on the stage, under another name. */
#pragma once

#include "tests/faults/cue.h"

/* As carrel-actor: becomes the real one, perhaps behind a proxy; or a rogue. */
_Noreturn void proxy_main(char **argv);

/* A wholly bad actor. */
_Noreturn void rogue_main(struct cue *cue, const char *link);

/* As carrel-helper: a computer that is only a stand-in driver; or becomes the real helper. */
_Noreturn void helper_main(char **argv);

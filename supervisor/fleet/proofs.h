/* Proofs. Each is a carrel-prover, whose computers belong to a server of its own. */
#pragma once

#include "supervisor/fleet/computer.h"

/* Its caller has cancelled a proof. */
void proofs_cancel(struct call *call);

/* Cancels them all. Says whether none is left; otherwise fn is called as each ends. */
bool proofs_end(void (*fn)(void));

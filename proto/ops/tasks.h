#pragma once

#define DEFAULT_PROOF_RUNS 3
#define LIMIT_PROOF_RUNS 100

/* In their order. The list ends in NULL. */
extern const char *const witness_stages[];

/* The stages of a witness. */
#pragma once

enum stage {
    STAGE_SEED,
    STAGE_AFTER_EDIT,
    STAGE_NEAR_MISS,
    STAGE_AFTER_RESET,
    STAGE_COUNT
};

/* Their names. The list ends in NULL. */
extern const char *const witness_stages[];

/* The driver's settings. AGENTENV_COMPUTER_SETTINGS gives their first values, and extensions
 * change some of them later. */
#pragma once

#include "proto/json.h"

#define LIMIT_KEY_DELAY_MS 1000

struct settings {
    bool default_space_is_norm;
    int default_norm_scale;
    int64_t queue_wait_ms;
    int tap_hold_ms, type_delay_ms, max_hold_ms, drag_duration_ms;
    size_t exec_output_bytes;
    int64_t exec_timeout_ms;
    struct words data_paths; /* what data/get returns when it is asked for no paths */
};

extern struct settings settings;

/* Applies an object in the variable's spelling: all of it or, on failure, none. */
bool settings_apply(const json_t *values, struct error *err);

/* Sets the defaults, and then applies the variable. */
bool settings_load(struct error *err);

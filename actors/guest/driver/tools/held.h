/* What is down between calls, by the names that results give it. */
#pragma once

#include "actors/guest/driver/input/devices.h"
#include "proto/json.h"

/* One of the choices of the member `button`. */
enum button held_button_named(const char *name);

/* Learns the names of keys that have just been left down. `keys` may be NULL. */
void held_name_keys(const json_t *keys);

bool held_anything(void);

/* {keys, buttons}, as a new object. */
json_t *held_describe(void);

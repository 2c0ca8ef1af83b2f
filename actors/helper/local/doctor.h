/* What this host has and lacks for the local provider. */
#pragma once

#include "proto/json.h"

void doctor_examine(json_t *findings);

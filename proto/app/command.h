/* An app's launch.command, as a save or a launch adds to it. */
#pragma once

#include "proto/json.h"

/* Changes the list of words so that the app gets `given`, a list that may be NULL. */
bool command_add_arguments(json_t *command, const json_t *given, struct error *err);

/* Changes a command that gives options to a desktop entry, so that it runs in a computer. */
void command_allow_options(json_t *command);

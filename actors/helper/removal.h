/* Removing what a helper that was killed, or could not finish, has left. */
#pragma once

#include "proto/error.h"

/* Removes a folder of the run folder, with its sandbox, if carrel made it and its owner is gone. */
bool removal_sweep_folder(const char *folder, struct error *err);

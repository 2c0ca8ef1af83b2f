/* The roles of carrel-guest. Each runs to its end, and gives false with the cause if that is a
 * failure. `arguments` are those after the role's name. */
#pragma once

#include "proto/error.h"

bool driver_main(char **arguments, struct error *err);
bool init_main(char **arguments, struct error *err);
bool app_main(char **arguments, struct error *err);
bool launch_main(char **arguments, struct error *err);
bool relay_main(char **arguments, struct error *err);
bool forward_main(char **arguments, struct error *err);
bool open_main(char **arguments, struct error *err);

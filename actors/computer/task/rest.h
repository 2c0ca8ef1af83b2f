/* Waiting until an app has done with the last input, and has left its files alone. */
#pragma once

#include "proto/json.h"

/* `graded` names the files, as task_file_name_graded() does. *settled is false if they, or the app,
 * were still busy when its patience ran out. It waits. */
bool rest_await(json_t *graded, int64_t quiet_ms, bool *settled, struct error *err);

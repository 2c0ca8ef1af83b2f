/* Plays one script at a time, and adds the waits without which its input would not arrive as it was
 * meant. However a script ends, it leaves nothing held but what it asked to keep. */
#pragma once

#include "actors/guest/driver/input/script.h"

/* How long an app may take to catch up before keys that it may still need are given new meanings.
 */
#define LIMIT_DRAIN_MS 10000

/* `err` is NULL once the X server has taken all of the input. `sent`: some of it went out. */
typedef void player_fn(void *arg, const struct error *err, bool sent);

/* Calls fn once, perhaps before it returns. The player may add steps to the script. */
void player_start(struct script *script, player_fn *fn, void *arg);

/* Ends the script that is playing, if any, without calling its fn. */
void player_stop(void);

/* Fails the script that is playing, if any, and releases every key and button. */
void player_release_all(void);

/* One computer of the order's bundle, driven as an agent's would be. */
#pragma once

#include "actors/prover/client.h"

struct episode {
    char *computer; /* NULL while there is none */
    char *snapshot; /* of its start; NULL where none can be made */
};

#define AUTO_EPISODE __attribute__((cleanup(episode_close)))

/* Closes the computer that it has, and starts another. `task` may be NULL. */
bool episode_boot(struct episode *episode, const json_t *order, const char *task,
                  struct error *err);

/* Also waits until the screen is at rest, since an app may have its window before it takes input.
 */
bool episode_start(struct episode *episode, const json_t *order, const char *task,
                   struct error *err);

/* Comes back to the start, by the quickest way that leaves nothing of what was done. */
bool episode_start_again(struct episode *episode, const json_t *order, const char *task,
                         struct error *err);

void episode_close(struct episode *episode);

bool episode_play(const struct episode *episode, const json_t *steps, struct error *err);

/* Copies the home to a new folder, whose path the caller frees; or gives NULL. */
char *episode_keep_home(const struct episode *episode, struct error *err);

/* The input queue: scripts are played one at a time, in the order of their arrival. */
#pragma once

#include "actors/guest/driver/input/player.h"

/* Lives inside its owner, like a timer. */
struct turn {
    TAILQ_ENTRY(turn) link;
    struct timer patience;
    struct script *script;
    player_fn *fn; /* NULL unless it is waiting or playing */
    void *arg;
};

/* Calls fn once, later, as player_start() does. The script must last until then. */
void queue_join(struct turn *turn, struct script *script, player_fn *fn, void *arg);

/* Gives up the turn, whether waiting or playing, with nothing left held. fn is not called. */
void queue_leave(struct turn *turn);

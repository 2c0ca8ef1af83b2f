/* What the supervisor holds of a computer so that it outlives any actor: its run folder, and the
 * helper's three streams. */
#pragma once

#include "proto/calls.h"
#include "proto/error.h"

struct folder {
    char *path;
    int lock;     /* marks the folder as a living server's */
    int lifeline; /* the only write end of the helper's stdin */
    int for_actor[ACTOR_FD_COUNT];
};

/* A failure leaves nothing. */
bool folder_make(struct folder *folder, const char *computer_id, struct error *err);

/* The first actor has been started, and has the helper's own ends. */
void folder_hand_over(struct folder *folder);

/* Tells the helper to tear the computer down. */
void folder_cut_lifeline(struct folder *folder);

/* Whether no helper is running, and none ever began to make a sandbox. */
bool folder_is_unused(const struct folder *folder);

/* It may take long, and touches nothing but the struct and the disk. */
void folder_remove(struct folder *folder);

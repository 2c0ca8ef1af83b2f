/* Computers that are started ahead, for a start that asks for a spare. Each waits, still starting
 * and unseen by its owner, until the same start comes again or its time is up. */
#pragma once

#include "supervisor/fleet/computer.h"

/* A start has succeeded. If its computer can have spares, the next one is started. */
void spares_follow(const struct computer *computer, const struct call *start);

/* Takes the start, if a spare waits for it. */
bool spares_claim(struct call *start);

/* A spare could not serve the start that claimed it, which begins again on a new computer. */
void spares_give_up(struct computer *spare, struct call *start);

/* Closes those that are copies of a snapshot. */
void spares_drop(const struct owner *owner, const char *snapshot_id);

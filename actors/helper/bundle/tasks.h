/* A bundle's tasks, which stay on the host beside its computer. */
#pragma once

#include "actors/helper/bundle/bundle.h"

/* Copies the tasks, and what they name, from the bundle in that folder. Only the one that the start
 * asks for must be valid; its `files` become the bundle's overlay. */
bool tasks_import(struct bundle *bundle, int root_fd, struct error *err);

/* Copies them, with the start's task and the secrets in use, between a computer's run folder and a
 * snapshot's. */
bool tasks_hand_over(const char *from, const char *to, struct error *err);

/* What init makes in an empty computer before the desktop starts: variables, folders, the home and
 * the window manager's files. `apps` is the list that init was given. */
#pragma once

#include "proto/json.h"

#define PREPARE_DISPLAY ":99"

/* Replaces the environment, and makes the folders that the X server and the bus need. */
bool prepare_system(struct error *err);

/* Sets the locale and the time zone, on which the apps' declarations agree, for all programs. */
bool prepare_region(const json_t *apps, struct error *err);

/* The window manager's settings, theme and menu, and the apps' state folders. */
bool prepare_desktop(const json_t *apps, struct error *err);

/* Reads each app's seed from `seed_fd`, as a listing and its content, and lays them over the home
 * in order. */
bool prepare_home(const json_t *apps, int seed_fd, struct error *err);

/* In its place, for a copy of another computer's files: reads that one's seed and then its home.
 * Gives the seed, or -1. */
int prepare_kept_home(const json_t *kept, int fd, struct error *err);

/* Has apps do without a filter of system calls of their own, which no snapshot could keep. */
void prepare_for_forks(void);

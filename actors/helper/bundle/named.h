/* The files that a declaration names: keys, scripts and requirements. */
#pragma once

#include "actors/helper/bundle/bundle.h"

/* Reads a regular file that must lie inside the folder. */
bool named_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err);

/* Checks that the app's copy has each of them, and makes its scripts fit to run. */
bool named_check(const struct app *app, struct error *err);

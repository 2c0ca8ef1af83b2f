/* Finding images whose files the engine has lost or changed. Each image holds a checksum of the
 * names, modes and sizes of its files. Checking it takes a container, and so is not done at a start
 * that goes well. */
#pragma once

#include "proto/error.h"
#include "proto/words.h"

/* Writes the checksum in a build's container. */
bool damage_seal(const char *container, struct error *err);

/* `images` are a base and those that rest on it, bottom first. Takes the names from the first that
 * is damaged and all above, and gives whether there was one. */
bool damage_drop(const struct words *images, const char *sandbox_id);

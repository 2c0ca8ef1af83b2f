/* This cache folder's part of the engine. Each finished layer is the image carrel-ID:KEY, and a
 * build's downloads are the volume carrel-ID-KEY, where ID stands for this host and cache folder.
 * So those who share an engine never use or prune each other's images, and locks in the cache
 * folder are enough to keep a user's helpers apart. Callers free the names. */
#pragma once

#include "actors/helper/image/base.h"
#include "actors/helper/image/layer.h"
#include "proto/json.h"

char *repository_image(const char *key);
char *repository_volume(const char *key);

/* Adds the options of `docker run` that label a container, and so the image made from it. */
void repository_label(struct words *options, const struct base *base, const struct layer *layer,
                      const char *parent_key);

/* The comment of every image that we commit. Unlike labels, a user's image does not inherit it. */
const char *repository_comment(void);

/* Gives a lock that keeps pruning away for as long as it is open, or -1. */
int repository_hold(struct error *err);

/* Gives the lock on building that layer, however long another has it; or -1. */
int repository_claim(const struct layer *layer, struct error *err);

/* These two are the provider's operations. */
bool repository_list(json_t *rows, struct error *err);
bool repository_prune(json_t *rows, struct error *err);

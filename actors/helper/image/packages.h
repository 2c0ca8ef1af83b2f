/* The steps that download and install with apt. */
#pragma once

#include "actors/helper/bundle/bundle.h"
#include "actors/helper/image/layer.h"

/* Packages of the base's archive that carrel itself needs, without their documentation. */
void packages_add_own(struct layer *layer, const char *const *names);

/* Its two halves, for a layer that has a step between them. */
void packages_add_lists(struct layer *layer);
void packages_add_listed(struct layer *layer, const char *const *names);

/* The packages, sources and package files of all the apps, which also give the layer its title.
 * Nothing depends on an app's name or on order, so equal installs share a layer. */
bool packages_add_apps(struct layer *layer, const struct bundle *bundle, const struct base *base,
                       struct error *err);

/* Downloads and checks one file, which is then BUILD_DOWNLOADS/`sha256`. */
void packages_fetch(struct layer *layer, const char *url, const char *sha256);

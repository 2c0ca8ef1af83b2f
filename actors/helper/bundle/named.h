/* The files that a declaration names: keys, scripts and requirements. */
#pragma once

#include "actors/helper/bundle/bundle.h"

/* Checks that the app's copy has each of them, and makes its scripts fit to run. */
bool named_check(const struct app *app, struct error *err);

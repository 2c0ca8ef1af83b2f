/* The characters that some toolkits cannot take from a key as they are. */
#pragma once

#include "actors/guest/driver/input/script.h"

/* Fits the steps from that one on to the app that has the focus. Fails, with the script as it was,
 * if the app would drop one of their characters, or make other text of it. */
bool fit_to_focus(struct script *script, size_t from, struct error *err);

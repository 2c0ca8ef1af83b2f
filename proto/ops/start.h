/* The size of a computer's screen. */
#pragma once

#include "proto/memory.h"

struct screen {
    int width, height;
};

/* Reads "1280x800". False for anything else, and for a size outside the limits. */
bool screen_parse(const char *text, struct screen *screen);

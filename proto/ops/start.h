/* A start's screen and ports. */
#pragma once

#include "proto/memory.h"

#define LIMIT_PORTS 16

struct screen {
    int width, height;
};

/* Reads "1280x800". False for anything else, and for a size outside the limits. */
bool screen_parse(const char *text, struct screen *screen);
bool screen_is_size(const char *text);

#define SCREEN_SIZE                                                                                \
    FIELD_TEXT, FORM(screen_is_size, "a size from 640x480 to 2000x2000, such as 1280x800")

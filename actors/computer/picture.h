/* Telling a desktop that has not been drawn yet from one that has. */
#pragma once

#include "proto/memory.h"

/* Whether the bytes are a PNG whose pixels are all the same. False for one that cannot be read. */
bool picture_is_blank(const void *png, size_t size);

/* The part of /sys from which programs count the processors. */
#pragma once

#include "proto/error.h"

/* Writes it into an empty folder, as copies: the host's own folders tell much more about it. */
bool processors_describe(const char *sys_folder, struct error *err);

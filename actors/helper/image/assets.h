/* The files of assets/, which the build compiles in. */
#pragma once

struct asset {
    const char *name;
    const char *text;
};

/* Ends with a NULL name. */
extern const struct asset assets[];

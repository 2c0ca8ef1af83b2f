/* Reading back a folder that scribe.pl wrote, with none of the product's code. */
#pragma once

#include "proto/limits.h"
#include "proto/memory.h"

#define EDITION_BYTES ((size_t)2248 * 4 * KIB)

/* The scribe's endless editions are numbered from here. */
#define FIRST_RUNNING_EDITION 100

/* The scribe goes through the files in order, so at any moment it has written some of them in one
 * edition, and the rest are of the one before. Anything else is a flaw. */
struct edition {
    bool exists;
    int newest, oldest;
    char flaw[200]; /* "" for a whole folder of one moment */
};

struct edition edition_read(const char *folder);

bool edition_is(const struct edition *edition, int number);

/* "nothing", "edition 3", or the flaw. It is valid until the next call. */
const char *edition_describe(const struct edition *edition);

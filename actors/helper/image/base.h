/* The releases that a computer can run. To add one, add a row in base.c. */
#pragma once

#include "proto/error.h"

struct base {
    const char *name;   /* ID-VERSION_ID, as in os-release */
    const char *origin; /* what its archive calls itself in Release files */
    const char *suite;
    const char *components;      /* separated by spaces */
    const char *keyring;         /* on the host */
    const char *keyring_package; /* which provides that */
    const char *image;           /* its name in container registries */
    bool needs_usr_merge;        /* its packages do not make the links into /usr themselves */
};

extern const struct base bases[];
extern const size_t base_count;

/* For NULL: CARREL_BASE, else the host's own release, else the first row. */
const struct base *base_find(const char *name, struct error *err);

/* The host's, by Debian's name for it. */
const char *base_architecture(void);

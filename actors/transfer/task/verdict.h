/* From files on the host to the judge's verdict. Commands and readers run in computers of their
 * own, which hold no check and no expected value. */
#pragma once

#include "proto/json.h"

struct trial {
    json_t *task;
    const char *home, *seed, *bundle; /* the seed may be NULL */
    const char *whole_home;           /* for commands; NULL if it could not be had, since: */
    const char *fault;
    json_t *facts; /* the judge's answer, screen and unreadable; may be NULL */
};

bool verdict_needs(const json_t *task, const char *kind);

/* `order` is the transfer's. Gives the judge's result as a new object, or NULL. */
json_t *verdict_reach(const json_t *order, const struct trial *trial, struct error *err);

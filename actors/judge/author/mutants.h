/* Wrong outcomes, made in memory from the end of an edit. */
#pragma once

#include "actors/judge/author/edit.h"

/* The mutant is lent until it returns. */
typedef void mutant_fn(void *arg, struct document *mutant, const char *what);

/* Makes a few dozen at most. Some may have the end's own content. */
void mutants_make(const struct edit *edit, mutant_fn *visit, void *arg);

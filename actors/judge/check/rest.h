/* rest_unchanged. */
#pragma once

#include "actors/judge/check/verdict.h"
#include "actors/judge/folder.h"

/* For one file. `checks` are all of the task's. */
struct verdict rest_of_file(const json_t *checks, const char *file, struct document *seeded,
                            struct document *document);

/* For each seeded document. It fails only if the seed cannot be listed. */
bool rest_of_documents(const json_t *checks, struct folder *seed, struct folder *home,
                       struct verdict *verdict, struct error *err);

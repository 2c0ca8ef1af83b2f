/* An order, with its task checked and its folders open. docs/internals/judge.md has the forms. */
#pragma once

#include "actors/judge/check/verdict.h"
#include "actors/judge/folder.h"

/* A folder that was not given has no layers. */
struct order {
    const json_t *given;
    json_t *task, *checks;
    struct folder home, seed, bundle, end, twin, other;
    struct words files;
};

/* The result, which the caller owns; or NULL if the order cannot be served. */
json_t *order_serve(const json_t *given, struct error *err);

/* One for each op. */
json_t *serve_grade(struct order *order, struct error *err);
json_t *serve_compare(struct order *order, struct error *err);
json_t *serve_mutate(struct order *order, struct error *err);
json_t *serve_draft(struct order *order, struct error *err);

/* Judges a check of a file as if that file were `document`. A rest_unchanged with no file is held
 * to that one alone. `checks` are all of the task's. */
struct verdict order_judge_file(struct order *order, const json_t *checks, const json_t *check,
                                const char *file, struct document *document);

/* Fails unless each picture that a check names is in the bundle. */
bool order_has_pictures(struct order *order, struct error *err);

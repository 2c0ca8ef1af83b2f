/* Checks that tell the end of an edit from an earlier or other form of its file. */
#pragma once

#include "actors/judge/author/edit.h"

#define LIMIT_SUGGESTED_CHECKS 10 /* for one file */

/* Its owner sets the first group, and zeroes the rest. */
struct suggestion {
    const struct edit *edit;
    struct document *before;
    const struct changes *changes; /* from `before` to the end */
    enum shape shape;              /* in which they were found */
    size_t room;                   /* the number of checks to aim for */

    json_t *checks; /* each passes on the end and the twin */
    bool is_cut, by_position, has_noisy_lines;
    struct words noisy_paths; /* of what was passed over */
};

#define AUTO_SUGGESTION __attribute__((cleanup(suggestion_free)))

/* In the document's own language, and with a pointer to each value where it has none. */
void suggest_closely(struct suggestion *suggestion);

/* Call it after that. Gives one check of a whole value for all the changes below each path of that
 * many segments; or NULL if such a value has noise, or there is no room. */
json_t *suggest_broadly(struct suggestion *close, int depth);

void suggestion_free(struct suggestion *suggestion);

/* For the files of suggest.c. Takes the check's members, and keeps it if it holds and is new. */
void suggest_check(struct suggestion *suggestion, const char *kind, json_t *members);
void suggest_texts(struct suggestion *suggestion);
void suggest_cells(struct suggestion *suggestion);
void suggest_rows(struct suggestion *suggestion);

#define SUGGEST(suggestion, kind, ...) suggest_check(suggestion, kind, JSON_OBJECT(__VA_ARGS__))

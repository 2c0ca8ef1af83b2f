/* What a task's checks speak of in one file. The rest is what rest_unchanged guards. */
#pragma once

#include "actors/judge/diff/diff.h"

struct speech {
    json_t *checks; /* those on the file, but for rest_unchanged */
    struct document *before, *after;
    struct diff_options options; /* leaves out the lines and paragraphs that are spoken of */

    /* For each such text: true, or false if a check only says that it is there. */
    json_t *texts;

    struct words before_paths, after_paths, gone;
    json_t *allowances; /* how many more rows each check lets come, or go if it is negative */
};

#define AUTO_SPEECH __attribute__((cleanup(speech_free)))

/* `checks` are all of the task's. Neither document has an error. */
void speech_gather(struct speech *speech, const json_t *checks, const char *file,
                   struct document *before, struct document *after);

/* Ask once for each change, since a check excuses only so many rows. */
bool speech_covers(struct speech *speech, const struct change *change);

/* Whether they take the file as lines, which matters for a CSV file. */
bool speech_is_of_lines(const json_t *checks, const char *file);

/* Whether a check points into the entries of a zip file. */
bool speech_is_of_entries(const struct speech *speech);

void speech_free(struct speech *speech);

/* A recording's segments as a driver describes and delivers them. Neither is trusted. */
#pragma once

#include "proto/json.h"

/* A new object with those of a manifest entry's fields that are known, and of a sane size. */
json_t *segment_describe(const json_t *entry);

/* The rest take such a description. An error says what is wrong, and not with which segment. */

/* Whether it may be asked for. */
bool segment_check(const json_t *segment, const char *recording_id, struct error *err);

/* The new data/get request for a segment that passed the check, and the most its answer may be. */
json_t *segment_request(const json_t *segment);
size_t segment_answer_limit(const json_t *segment);

/* Fills `video` from that answer, if it has the segment's size and hash. */
bool segment_extract(const json_t *segment, const struct buf *answer, struct buf *video,
                     struct error *err);

/* Gathers the paragraphs of office files, however they are split into runs. */
#pragma once

#include "proto/json.h"

#define LIMIT_NESTED_PARAGRAPHS 16

/* Its owner sets the first group, and zeroes the rest. */
struct prose {
    struct error *err;
    json_t *paragraphs; /* owned */
    bool is_odf, all_aside;
    bool keeps_blank_paragraphs;

    struct words asides;
    size_t pictures, charts, spaces;
    struct buf open[LIMIT_NESTED_PARAGRAPHS];
    size_t depth, aside_depth;
    bool in_text, in_field, after_space, frame_counted;
};

#define AUTO_PROSE __attribute__((cleanup(prose_free)))

bool prose_read(struct prose *prose, const struct buf *part);

/* The handlers of an xml_scan, for a reader that has its own to pass things on to. */
bool prose_open(void *arg, const char *name, const char **attributes);
void prose_close(void *arg, const char *name);
void prose_text(void *arg, const char *text, size_t size);

json_t *prose_asides(struct prose *prose);
json_t *prose_objects(const struct prose *prose);
void prose_free(struct prose *prose);

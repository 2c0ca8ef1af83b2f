/* Gathers the paragraphs of office files, however they are split into runs. */
#pragma once

#include "actors/judge/read/zip.h"

#define LIMIT_NESTED_PARAGRAPHS 16
#define ODF_CONTENT_ROOT "document-content "

/* What the paragraphs of a part are. */
enum part_role {
    PART_BODY,
    PART_ASIDES,
    PART_COMMENTS,
};

/* Its owner sets the first group, and zeroes the rest. */
struct prose {
    struct error *err;
    const struct zip *zip;
    json_t *paragraphs; /* owned */
    bool is_odf;
    bool is_of_cells; /* whose blanks all count */

    enum part_role role;
    const json_t *links; /* of the part */
    struct words asides, comments, objects;
    size_t spaces;
    struct buf open[LIMIT_NESTED_PARAGRAPHS];
    size_t depth, aside_depth, comment_depth;
    bool in_text, in_field, after_space, in_picture, frame_counted;
};

#define AUTO_PROSE __attribute__((cleanup(prose_free)))

/* `part` names an entry, and `roots` is as for an xml_scan. */
bool prose_read(struct prose *prose, const char *part, enum part_role role, const char *roots);

/* The handlers of an xml_scan, for a reader that has its own to pass things on to. */
bool prose_open(void *arg, const char *name, const char **attributes);
void prose_close(void *arg, const char *name);
void prose_text(void *arg, const char *text, size_t size);

/* Puts "asides", "comments" and "objects" into `meaning`, and gives that. */
json_t *prose_put_extras(struct prose *prose, json_t *meaning);

void prose_free(struct prose *prose);

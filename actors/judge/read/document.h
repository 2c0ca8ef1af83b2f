/* A file as checks see it. docs/reference/tasks.md describes the views. */
#pragma once

#include "actors/judge/read/picture.h"
#include "actors/judge/read/zip.h"

/* How its content is laid out, which decides how two of them are compared. */
enum shape {
    SHAPE_ABSENT,
    SHAPE_BYTES,
    SHAPE_LINES,
    SHAPE_PARAGRAPHS,
    SHAPE_SHEETS,
    SHAPE_TABLES,
    SHAPE_TREE,
    SHAPE_ARCHIVE,
    SHAPE_PICTURE,
};

/* A zeroed one is a file that does not exist. */
struct document {
    enum shape shape;
    const char *format;
    char *error; /* why it cannot be judged */
    bool gzipped;
    const char *family; /* of an office file or a picture; else NULL */
    json_t *view;       /* read it by document_view() */

    /* What it means beyond its view: "sheets" or "paragraphs", with "asides", "comments" and
     * "objects"; or "picture"; or, for other binary files, "sha256". */
    json_t *meaning;

    struct zip zip;
    struct picture picture;
};

#define AUTO_DOCUMENT __attribute__((cleanup(document_free)))

/* `log` is a database's write-ahead log, or NULL. Both buffers may be changed. */
void document_read(struct document *document, const char *name, struct buf *bytes,
                   const struct buf *log);

/* Makes it a file that exists and cannot be judged. */
void document_spoil(struct document *document, const char *reason);

/* Lends the view. That of an office file is large and seldom needed, so it is made here. */
json_t *document_view(struct document *document);

/* Lends what the paths of changes of that shape start from: the view or the meaning. */
json_t *document_content(struct document *document, enum shape shape);

/* Lends what that pointer starts from. */
json_t *document_root(struct document *document, const char *pointer);

/* Whether the name has the ending of another kind of file than its family. */
bool document_is_misnamed(const struct document *document, const char *name);

bool document_is(const struct document *document, const char *format);
bool document_is_database(const struct buf *bytes);
void document_free(struct document *document);

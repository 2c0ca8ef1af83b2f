/* A folder that is judged, made of layers. It follows no link, and opens only regular files. */
#pragma once

#include "actors/judge/read/document.h"

#define LIMIT_FOLDER_LAYERS 16

/* A zeroed one was not given. */
struct folder {
    int layers[LIMIT_FOLDER_LAYERS]; /* later ones lie over earlier ones */
    size_t layer_count;
    const json_t *unreadable; /* lent: why each of some files could not be fetched */
    struct folder_file *files;
};

/* Opens the order's member of that name: a path, or a list of them. */
bool folder_open(struct folder *folder, const json_t *order, const char *name, bool required,
                 struct error *err);
void folder_close(struct folder *folder);

/* Lends the file at a clean path, which it reads only once. Never NULL. */
struct document *folder_document(struct folder *folder, const char *path);

/* Whether both have a file there that stands alone, and has the same bytes. */
bool folder_same_bytes(struct folder *one, struct folder *other, const char *path);

/* Adds the regular files that task_is_document(), sorted. */
bool folder_list_documents(const struct folder *folder, struct words *paths, struct error *err);

/* The home as it was at the start: what a reset goes back to, and what `changes` compares with.
 * Init keeps it in a sealed file in memory, which has no name and which nothing can change. These
 * calls block. Paths are from the home, and "" is all of it. */
#pragma once

#include "actors/runtime/files/listing.h"
#include "proto/json.h"

struct seed_entry {
    struct listing_item item; /* a hard link is shown as the file that it is */
    const char *content;      /* its runs, one after the other */
    size_t file;              /* the index of the first name of that file */
};

/* A zeroed one is empty. */
struct seed {
    struct seed_entry *entries; /* folders come before what they hold */
    size_t count;

    json_t *indexes;
    struct buf listing;
    char *mapped;
    size_t mapped_size;
};

#define AUTO_SEED __attribute__((cleanup(seed_free)))

bool seed_load(struct seed *seed, int fd, struct error *err);
void seed_free(struct seed *seed);

/* For the driver and the apps' servers: loads the one that init has. */
bool seed_fetch(struct seed *seed, struct error *err);

/* NULL if there is none. */
const struct seed_entry *seed_find(const struct seed *seed, const char *path);

/* An empty file for a seed's bytes, or -1; and its end. */
int seed_begin(void);
bool seed_seal(int fd);

/* Makes a new seed, of `old` but for those paths, which it takes from the home; or gives -1. */
int seed_make(const struct seed *old, const struct words *paths, struct error *err);

/* Makes those paths of the home as the seed has them. */
bool seed_restore(const struct seed *seed, const struct words *paths, struct error *err);

/* Reads some of a seed, as a listing and its content. A zeroed one is closed. */
struct seed_reader {
    struct seed seed;
    struct buf listing;
    const struct seed_entry **files;
    size_t file_count, file_index;
    uint64_t offset; /* in the content of that file */
};

/* Lists those paths of init's seed, and the folders that lead to them. */
bool seed_reader_open(struct seed_reader *reader, const struct words *paths, struct error *err);

/* Appends up to LIMIT_CHUNK_BYTES of the content, and nothing at its end. */
void seed_reader_read(struct seed_reader *reader, struct buf *chunk);

void seed_reader_close(struct seed_reader *reader);

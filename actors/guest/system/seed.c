#include "actors/guest/system/seed.h"

#include <sys/mman.h>
#include <unistd.h>

#include "actors/guest/system/layout.h"
#include "actors/guest/system/link.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree_reader.h"
#include "actors/runtime/files/tree_writer.h"
#include "actors/runtime/files/walk.h"

#define MOST_LINKS_IN_A_PATH 40

/* The file holds the content, then the listing, then the listing's size. */
typedef size_t trailer_t;

const struct seed_entry *seed_find(const struct seed *seed, const char *path)
{
    const json_t *index = json_object_get(seed->indexes, path);
    return index ? &seed->entries[json_integer_value(index)] : NULL;
}

static void index_entries(struct seed *seed)
{
    struct listing_item item;
    size_t count = 0;
    for (size_t offset = 0; listing_next(&seed->listing, &offset, &item);)
        count++;
    seed->entries = xalloc((count + 1) * sizeof(*seed->entries));
    seed->indexes = json_object();
    const char *content = seed->mapped;
    for (size_t offset = 0; listing_next(&seed->listing, &offset, &item); seed->count++) {
        struct seed_entry *entry = &seed->entries[seed->count];
        *entry = item.kind == LISTING_HARD_LINK ? *seed_find(seed, item.detail)
                                                : (struct seed_entry){item, content, seed->count};
        entry->item.path = item.path;
        content += listing_item_bytes(&item);
        json_object_set_new_nocheck(seed->indexes, item.path,
                                    json_integer((json_int_t)seed->count));
    }
}

bool seed_load(struct seed *seed, int fd, struct error *err)
{
    struct stat status;
    char *mapped = fstat(fd, &status) < 0
                       ? MAP_FAILED
                       : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapped == MAP_FAILED)
        return error_errno(err, "read the seed");
    *seed = (struct seed){.mapped = mapped, .mapped_size = (size_t)status.st_size};
    trailer_t listing_size;
    const char *trailer = mapped + seed->mapped_size - sizeof(listing_size);
    memcpy(&listing_size, trailer, sizeof(listing_size));
    buf_add(&seed->listing, trailer - listing_size, listing_size);
    index_entries(seed);
    return true;
}

bool seed_fetch(struct seed *seed, struct error *err)
{
    AUTO_FD int fd = link_call_for_fd("seed", err);
    return fd >= 0 && seed_load(seed, fd, err);
}

void seed_free(struct seed *seed)
{
    if (seed->mapped)
        munmap(seed->mapped, seed->mapped_size);
    free(seed->entries);
    json_decref(seed->indexes);
    buf_free(&seed->listing);
    *seed = (struct seed){0};
}

/* Where the seed's own links lead the folders of a path. The caller frees it. */
static char *resolve(const struct seed *seed, const char *given)
{
    char *path = xstrdup(given);
    const char *rest = path;
    for (int links = 0; links < MOST_LINKS_IN_A_PATH && (rest = strchr(rest, '/'));) {
        AUTO_FREE char *folder = xstrndup(path, (size_t)(rest++ - path));
        const struct seed_entry *entry = seed_find(seed, folder);
        if (!entry || entry->item.kind != LISTING_LINK)
            continue;
        AUTO_FREE char *joined = xformat("%s/../%s/%s", folder, entry->item.detail, rest);
        AUTO_FREE char *plain = path_absolute(joined);
        free(path);
        rest = path = xstrdup(plain + 1);
        links++;
    }
    return path;
}

enum relation {
    RELATION_APART,
    RELATION_ABOVE, /* a folder on the way to one of the paths */
    RELATION_WITHIN,
};

/* An app may have a thousand paths, and each entry of the seed is held against them. */
static json_t *index_paths(const struct seed *seed, const struct words *paths)
{
    json_t *relations = json_object();
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *path = resolve(seed, paths->items[i]);
        json_object_set_new_nocheck(relations, path, json_integer(RELATION_WITHIN));
        for (char *slash; (slash = strrchr(path, '/'));) {
            *slash = '\0';
            if (!json_object_get(relations, path))
                json_object_set_new_nocheck(relations, path, json_integer(RELATION_ABOVE));
        }
    }
    if (!json_object_get(relations, ""))
        JSON_PUT(relations, {"", json_integer(RELATION_ABOVE)});
    return relations;
}

static enum relation relation_of(const json_t *relations, const char *given)
{
    AUTO_FREE char *path = xstrdup(given);
    while (json_get_int(relations, path, RELATION_APART) != RELATION_WITHIN) {
        if (!*path)
            return (enum relation)json_get_int(relations, given, RELATION_APART);
        char *slash = strrchr(path, '/');
        *(slash ? slash : path) = '\0';
    }
    return RELATION_WITHIN;
}

/* Some of a seed's entries, as a listing and the entries whose content goes with it. */
struct selection {
    struct buf listing;
    const struct seed_entry **files;
    size_t file_count;
};

static void selection_free(struct selection *selection)
{
    buf_free(&selection->listing);
    free(selection->files);
}

#define AUTO_SELECTION __attribute__((cleanup(selection_free)))

static void select_entries(struct selection *selection, const struct seed *seed,
                           const json_t *relations, enum relation left_out)
{
    AUTO_FREE const char **first_names = xalloc((seed->count + 1) * sizeof(*first_names));
    selection->files = xalloc((seed->count + 1) * sizeof(const struct seed_entry *));
    for (const struct seed_entry *entry = seed->entries; entry < seed->entries + seed->count;
         entry++) {
        struct listing_item item = entry->item;
        if (relation_of(relations, item.path) == left_out)
            continue;
        /* A seed that was made again has some folders twice, and a listing may not. */
        const struct seed_entry *latest = seed_find(seed, item.path);
        if (item.kind == LISTING_FOLDER && latest->item.kind == LISTING_FOLDER) {
            if (first_names[latest->file])
                continue;
            first_names[latest->file] = item.path;
            item = latest->item;
        } else if (first_names[entry->file]) {
            item.kind = LISTING_HARD_LINK;
            item.detail = first_names[entry->file];
        } else if (item.kind == LISTING_FILE) {
            first_names[entry->file] = item.path;
            selection->files[selection->file_count++] = entry;
        }
        listing_add(&selection->listing, &item);
    }
}

bool seed_reader_open(struct seed_reader *reader, const struct words *paths, struct error *err)
{
    if (!seed_fetch(&reader->seed, err))
        return false;
    json_auto_t *relations = index_paths(&reader->seed, paths);
    struct selection selection = {0};
    select_entries(&selection, &reader->seed, relations, RELATION_APART);
    reader->listing = selection.listing;
    reader->files = selection.files;
    reader->file_count = selection.file_count;
    return true;
}

void seed_reader_read(struct seed_reader *reader, struct buf *chunk)
{
    while (reader->file_index < reader->file_count && chunk->size < LIMIT_CHUNK_BYTES) {
        const struct seed_entry *file = reader->files[reader->file_index];
        uint64_t left = listing_item_bytes(&file->item) - reader->offset;
        size_t size = MIN(left, LIMIT_CHUNK_BYTES - chunk->size);
        buf_add(chunk, file->content + reader->offset, size);
        reader->offset = size == left ? 0 : reader->offset + size;
        reader->file_index += size == left;
    }
}

void seed_reader_close(struct seed_reader *reader)
{
    seed_free(&reader->seed);
    buf_free(&reader->listing);
    free(reader->files);
    *reader = (struct seed_reader){0};
}

struct taking {
    struct tree_reader *reader;
    const json_t *relations;
};

static enum walk_step take(void *arg, const struct walk_entry *entry, struct error *err)
{
    const struct taking *taking = arg;
    enum relation relation = relation_of(taking->relations, entry->path);
    if (relation == RELATION_APART ||
        (relation == RELATION_ABOVE && !S_ISDIR(entry->status.st_mode)))
        return WALK_SKIP;
    return tree_reader_add(taking->reader, entry->path, &entry->status, err) ? WALK_ON : WALK_FAIL;
}

/* The folders on the way are listed too, as the old seed may lack them. */
static bool list_home(struct tree_reader *reader, const json_t *relations, struct error *err)
{
    tree_reader_open(reader, COMPUTER_HOME);
    reader->tally.unlimited = true; /* each app's seed was held to the limits, and has its own */
    return tree_reader_add_top(reader, err) &&
           walk_tree(COMPUTER_HOME, "", take, &(struct taking){reader, relations}, err);
}

int seed_begin(void)
{
    return memfd_create("seed", MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

bool seed_seal(int fd)
{
    return fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) == 0;
}

int seed_make(const struct seed *old, const struct words *paths, struct error *err)
{
    json_auto_t *relations = index_paths(old, paths);
    AUTO_SELECTION struct selection kept = {0};
    AUTO_TREE_READER struct tree_reader reader = {0};
    select_entries(&kept, old, relations, RELATION_WITHIN);
    AUTO_FD int fd = seed_begin();
    bool written = fd >= 0;
    for (size_t i = 0; written && i < kept.file_count; i++)
        written =
            fd_write_all(fd, kept.files[i]->content, listing_item_bytes(&kept.files[i]->item));
    if (written && !(list_home(&reader, relations, err) && tree_reader_drain(&reader, fd, err)))
        return -1;
    buf_add(&kept.listing, buf_text(&reader.listing), reader.listing.size);
    trailer_t listing_size = kept.listing.size;
    buf_add(&kept.listing, &listing_size, sizeof(listing_size));
    if (written && fd_write_all(fd, kept.listing.data, kept.listing.size) && seed_seal(fd))
        return fd_take(&fd);
    error_fill_errno(err, "keep the seed");
    return -1;
}

struct clearing {
    const struct seed *seed;
    const json_t *relations;
};

/* A folder that the seed has too stays, since a program may have it as its working folder. What
 * stands in the place of a folder on the way goes, so that no link leads the reset elsewhere. */
static enum walk_step clear(void *arg, const struct walk_entry *entry, struct error *err)
{
    const struct clearing *clearing = arg;
    enum relation relation = relation_of(clearing->relations, entry->path);
    const struct seed_entry *seeded = seed_find(clearing->seed, entry->path);
    bool stays = relation == RELATION_ABOVE || (seeded && seeded->item.kind == LISTING_FOLDER);
    if (relation == RELATION_APART)
        return WALK_SKIP;
    if (stays && S_ISDIR(entry->status.st_mode)) {
        chmod(entry->full, entry->status.st_mode | S_IRWXU);
        return WALK_ON;
    }
    return file_remove_tree(AT_FDCWD, entry->full, err) ? WALK_SKIP : WALK_FAIL;
}

bool seed_restore(const struct seed *seed, const struct words *paths, struct error *err)
{
    json_auto_t *relations = index_paths(seed, paths);
    AUTO_SELECTION struct selection restored = {0};
    select_entries(&restored, seed, relations, RELATION_APART);
    AUTO_TREE_WRITER struct tree_writer writer = {COMPUTER_HOME, &restored.listing,
                                                  .replaces = true};
    chmod(COMPUTER_HOME, S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH);
    bool written = walk_tree(COMPUTER_HOME, "", clear, &(struct clearing){seed, relations}, err);
    for (size_t i = 0; written && i < restored.file_count; i++)
        written = tree_writer_write(&writer, restored.files[i]->content,
                                    listing_item_bytes(&restored.files[i]->item), err);
    return written && tree_writer_finish(&writer, err);
}

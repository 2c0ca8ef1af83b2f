#include "actors/helper/bundle/seed.h"

#include <time.h>
#include <unistd.h>

#include "actors/helper/lifeline.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/seed_record.h"
#include "actors/runtime/files/tree.h"
#include "actors/runtime/files/tree_reader.h"

struct packing {
    struct tree_reader *reader;
    const char *app;
    const json_t *record;
    int folder_fd;
    json_t *first_names; /* by the name of a group of hard links */
};

/* With no record, what a checkout or a read-only disk did to a file must not reach the app. */
static struct listing_item make_plain(const char *path, const struct stat *status)
{
    struct listing_item item = listing_item_of(path, status);
    item.mode = (item.mode & 0755) | (item.kind == LISTING_FOLDER ? 0700 : 0600);
    item.modified = (struct timespec){item.kind == LISTING_FILE ? status->st_mtime : time(NULL)};
    return item;
}

/* Someone may have edited one of two names since git or zip made two files of them. */
static bool is_same_file(const struct tree_entry *entry, int folder_fd, const char *other)
{
    AUTO_FD int fd = tree_open(folder_fd, other, O_RDONLY, NULL);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_size != entry->status.st_size)
        return false;
    if (status.st_dev == entry->status.st_dev && status.st_ino == entry->status.st_ino)
        return true;
    char left[16 * KIB], right[sizeof(left)];
    for (ssize_t got; (got = read(fd, left, sizeof(left))) != 0;)
        if (got < 0 || read(entry->fd, right, sizeof(right)) != got ||
            memcmp(left, right, (size_t)got) != 0)
            return false;
    return true;
}

static bool add_entry(void *arg, const struct tree_entry *entry, struct error *err)
{
    struct packing *packing = arg;
    struct listing_item item = make_plain(entry->path, &entry->status);
    AUTO_FREE char *group = seed_record_apply(packing->record, packing->app, &item);
    if (!group && tree_is_litter(entry))
        return true;
    item.detail = entry->link ? entry->link : "";
    if (group && item.kind == LISTING_FILE) {
        const char *first = json_get_text(packing->first_names, group, NULL);
        if (!first) {
            JSON_PUT(packing->first_names, {group, json_string_nocheck(entry->path)});
        } else if (is_same_file(entry, packing->folder_fd, first)) {
            item.kind = LISTING_HARD_LINK;
            item.detail = first;
        }
    }
    return tree_reader_add_as(packing->reader, item, &entry->status, err);
}

static bool write_out(struct app *app, struct tree_reader *reader, struct error *err)
{
    AUTO_BUF struct buf chunk = {0};
    const struct buf *next = &reader->listing;
    app->seed_listing_bytes = reader->listing.size;
    for (; next->size > 0; next = &chunk) {
        if (!fd_write_all(app->seed_fd, next->data, next->size))
            return error_errno(err, "keep a copy of it in %s", app->folder);
        app->seed_bytes += (off_t)next->size;
        if (!lifeline_check(err) || !tree_reader_read(reader, &chunk, err))
            return false;
    }
    return true;
}

bool seed_pack(struct app *app, int folder_fd, const json_t *record, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/" BUNDLE_SEED, app->folder);
    app->seed_fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (app->seed_fd < 0 || unlink(path) < 0)
        return error_errno(err, "make %s", path);

    AUTO_TREE_READER struct tree_reader reader = {0};
    AUTO_FREE char *top = xformat("/proc/self/fd/%d", folder_fd);
    json_auto_t *first_names = json_object();
    struct packing packing = {&reader, app->name, record, folder_fd, first_names};
    const struct stat home = {.st_mode = S_IFDIR | 0755};
    tree_reader_open(&reader, top);
    return tree_reader_add_as(&reader, make_plain("", &home), &home, err) &&
           tree_walk(folder_fd, NULL, add_entry, &packing, err) && write_out(app, &reader, err);
}

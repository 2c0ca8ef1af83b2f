#include "actors/helper/docker/repository.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sha2.h>

#include "actors/helper/docker/dialect.h"
#include "actors/helper/docker/engine.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/progress.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LABEL "carrel."
#define ID_DIGITS 10

static char *lock_folder(void)
{
    AUTO_FREE char *cache = places_folder(CARREL_CACHE_DIR);
    return xformat("%s/docker", cache);
}

static const char *name(void)
{
    static char text[sizeof("carrel-") + ID_DIGITS];
    if (*text)
        return text;
    AUTO_FREE char *folder = lock_folder();
    AUTO_FREE char *real = realpath(folder, NULL);
    AUTO_BUF struct buf identity = {0};
    file_read(AT_FDCWD, "/etc/machine-id", KIB, &identity, NULL);
    buf_add_text(&identity, real ? real : folder);
    char digest[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data((const uint8_t *)identity.data, identity.size, digest);
    memcpy(stpcpy(text, "carrel-"), digest, ID_DIGITS);
    return text;
}

const char *repository_comment(void)
{
    return name();
}

char *repository_image(const char *key)
{
    return xformat("%s:%s", name(), key);
}

char *repository_volume(const char *key)
{
    return xformat("%s-%s", name(), key);
}

void repository_label(struct words *options, const struct base *base, const struct layer *layer,
                      const char *parent_key)
{
    words_format(options, "--label=" LABEL "repository=%s", name());
    words_format(options, "--label=" LABEL "key=%s", layer->key);
    words_format(options, "--label=" LABEL "parent=%s", parent_key ? parent_key : "");
    words_format(options, "--label=" LABEL "base=%s", base->name);
    words_format(options, "--label=" LABEL "content=%s", layer->title);
}

static int lock(const char *path, int flags, int kind, const char *waiting_for, struct error *err)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | flags, 0644);
    if (fd < 0) {
        error_fill_errno(err, "open %s", path);
        return -1;
    }
    if (flock(fd, kind | LOCK_NB) < 0)
        progress_phase("Waiting for %s", waiting_for);
    return lifeline_wait_lock(fd, kind, err) ? fd_take(&fd) : -1;
}

int repository_hold(struct error *err)
{
    AUTO_FREE char *folder = lock_folder();
    if (!file_make_folders(AT_FDCWD, folder, 0755, err))
        return -1;
    return lock(folder, O_DIRECTORY, LOCK_SH, "the cache to be pruned", err);
}

int repository_claim(const struct layer *layer, struct error *err)
{
    AUTO_FREE char *folder = lock_folder();
    AUTO_FREE char *path = xformat("%s/%s", folder, layer->key);
    AUTO_FREE char *other = xformat("another start to build %s", layer->title);
    return lock(path, O_CREAT, LOCK_EX, other, err);
}

static json_t *describe(const char *line)
{
    json_auto_t *image = json_parse(line, strlen(line));
    const json_t *labels = json_object_get(image, "labels");
    const char *parent = json_get_text(labels, LABEL "parent", "");
    return JSON_OBJECT({"id", json_text(json_get_text(labels, LABEL "key", "?"))},
                       {"parent", json_string(*parent ? parent : NULL)},
                       {"base", json_text(json_get_text(labels, LABEL "base", "?"))},
                       {"content", json_text(json_get_text(labels, LABEL "content", "?"))},
                       {"bytes", json_integer(json_get_int(image, "size", 0))},
                       {"used", json_text(json_get_text(image, "created", ""))},
                       {"in_use", json_false()});
}

/* Gives an object with a row for each key. An image's size includes all that is below it. */
static json_t *read_images(struct error *err)
{
    AUTO_WORDS struct words command = {0};
    AUTO_WORDS struct words lines = {0};
    words_add(&command, "image", "inspect", "--format",
              ("{\"labels\":{{json .Config.Labels}},\"size\":{{json .Size}},"
               "\"created\":{{json .Created}}}"));
    size_t bare = command.count;
    if (!engine_ask(ARGUMENTS("images", "--quiet", name()), &command, err) ||
        (command.count > bare && !engine_ask(words_list(&command), &lines, err)))
        return NULL;
    json_t *images = json_object();
    for (size_t i = 0; i < lines.count; i++) {
        json_t *row = describe(lines.items[i]);
        JSON_PUT(images, {json_get_text(row, "id", "?"), row});
    }
    return images;
}

/* A container has the labels of its image. */
static bool mark_used(json_t *images, struct error *err)
{
    AUTO_FREE char *ours = xformat("label=" LABEL "repository=%s", name());
    AUTO_FREE char *format = dialect_label_format(LABEL "key");
    AUTO_WORDS struct words keys = {0};
    if (!engine_ask(ARGUMENTS("ps", "-a", "--filter", ours, "--format", format), &keys, err))
        return false;
    for (size_t i = 0; i < keys.count; i++)
        for (json_t *row = json_object_get(images, keys.items[i]);
             row && !json_get_bool(row, "in_use");
             row = json_object_get(images, json_get_text(row, "parent", "")))
            JSON_PUT(row, {"in_use", json_true()});
    return true;
}

/* Adds the rows that rest on `parent`, each before those that rest on it. */
static void add_above(json_t *images, const json_t *parent, json_t *rows)
{
    const char *key;
    json_t *image;
    json_object_foreach (images, key, image) {
        if (json_object_get(images, json_get_text(image, "parent", "")) != parent)
            continue;
        json_t *row = json_copy(image);
        int64_t bytes = json_get_int(image, "bytes", 0) - json_get_int(parent, "bytes", 0);
        JSON_PUT(row, {"bytes", json_integer(MAX(bytes, 0))});
        json_array_append_new(rows, row);
        add_above(images, image, rows);
    }
}

static bool has_been_used(void)
{
    AUTO_FREE char *folder = lock_folder();
    return file_exists(AT_FDCWD, folder);
}

bool repository_list(json_t *rows, struct error *err)
{
    if (!has_been_used())
        return true;
    json_auto_t *images =
        engine_choose_current(err) && dialect_learn(err) ? read_images(err) : NULL;
    if (!images || !mark_used(images, err))
        return engine_unreachable(err);
    add_above(images, NULL, rows);
    return true;
}

static bool prune_images(json_t *rows, struct error *err)
{
    json_auto_t *all = json_array();
    if (!repository_list(all, err))
        return false;
    size_t first = json_array_size(rows);
    for (size_t i = json_array_size(all); i-- > 0;) {
        json_t *row = json_array_get(all, i);
        AUTO_FREE char *image = repository_image(json_get_text(row, "id", ""));
        if (json_get_bool(row, "in_use"))
            continue;
        if (!engine_await(ARGUMENTS("rmi", "--no-prune", image), NULL, err))
            return false;
        json_array_insert(rows, first, row);
    }
    return true;
}

static bool remove_if_ours(const char *image)
{
    AUTO_WORDS struct words comment = {0};
    return engine_ask(ARGUMENTS("image", "inspect", "--format={{.Comment}}", image), &comment,
                      NULL) &&
           words_contain(&comment, name()) &&
           engine_await(ARGUMENTS("rmi", "--no-prune", image), NULL, NULL);
}

/* Those that a cancelled build never named, and damaged ones. The engine refuses one that is in
 * use, and lists one only after those that rest on it have gone. */
static void prune_nameless(void)
{
    AUTO_FREE char *labelled = xformat("--filter=label=" LABEL "repository=%s", name());
    for (bool removed = true; removed;) {
        AUTO_WORDS struct words images = {0};
        engine_ask(ARGUMENTS("images", "--quiet", "--filter=dangling=true", labelled), &images,
                   NULL);
        removed = false;
        for (size_t i = 0; i < images.count; i++)
            removed |= remove_if_ours(images.items[i]);
    }
}

static bool prune_volumes(json_t *rows, struct error *err)
{
    AUTO_FREE char *prefix = repository_volume("");
    AUTO_WORDS struct words volumes = {0};
    if (!engine_ask(ARGUMENTS("volume", "ls", "--quiet", "--filter=dangling=true"), &volumes, err))
        return false;
    for (size_t i = 0; i < volumes.count; i++) {
        if (!text_starts(volumes.items[i], prefix) ||
            !layer_is_key(volumes.items[i] + strlen(prefix)))
            continue;
        if (!engine_ask(ARGUMENTS("volume", "rm", volumes.items[i]), NULL, err))
            return false;
        json_array_append_new(
            rows, JSON_OBJECT({"id", json_text(volumes.items[i] + strlen(prefix))},
                              {"content", json_string("downloads of an unfinished build")},
                              {"bytes", json_integer(0)}));
    }
    return true;
}

bool repository_prune(json_t *rows, struct error *err)
{
    if (!has_been_used())
        return true;
    AUTO_FREE char *folder = lock_folder();
    AUTO_FD int fd = lock(folder, O_DIRECTORY, LOCK_EX, "the Docker builds in progress", err);
    AUTO_WORDS struct words claims = {0};
    if (fd < 0 || !file_list(fd, ".", &claims, err))
        return false;
    for (size_t i = 0; i < claims.count; i++) {
        struct stat status;
        if (layer_is_key(claims.items[i]) &&
            fstatat(fd, claims.items[i], &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode) && status.st_size == 0)
            unlinkat(fd, claims.items[i], 0);
    }
    if (!engine_choose_current(err) || !dialect_learn(err))
        return false;
    prune_nameless();
    return prune_images(rows, err) && prune_volumes(rows, err);
}

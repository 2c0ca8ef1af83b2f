#include "actors/helper/image/layer.h"

#include <unistd.h>

#include <sha2.h>

#include "actors/helper/bundle/bundle.h"
#include "actors/helper/image/assets.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree.h"
#include "proto/limits.h"
#include "proto/text.h"

static struct step *insert_step(struct layer *layer, struct step step)
{
    size_t at = step.download || step.review ? 0 : layer->step_count;
    while (at < layer->step_count && (layer->steps[at].download || layer->steps[at].review))
        at++;
    layer->steps = xrealloc(layer->steps, (layer->step_count + 1) * sizeof(step));
    memmove(&layer->steps[at + 1], &layer->steps[at], (layer->step_count++ - at) * sizeof(step));
    layer->steps[at] = step;
    return &layer->steps[at];
}

struct step *layer_step(struct layer *layer, bool download, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *label = xvformat(format, args);
    va_end(args);
    return insert_step(layer, (struct step){.label = label, .download = download});
}

struct step *layer_review(struct layer *layer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *label = xvformat(format, args);
    va_end(args);
    return insert_step(layer, (struct step){.label = label, .review = true});
}

static struct input *add_input(struct layer *layer, const char *name)
{
    layer->inputs = xrealloc(layer->inputs, (layer->input_count + 1) * sizeof(*layer->inputs));
    struct input *input = &layer->inputs[layer->input_count++];
    *input = (struct input){.name = xstrdup(name)};
    return input;
}

struct buf *layer_input(struct layer *layer, const char *name)
{
    return &add_input(layer, name)->content;
}

struct words *layer_input_path(struct layer *layer, const char *name, const char *path)
{
    struct input *input = add_input(layer, name);
    input->path = xstrdup(path);
    words_add(&input->left_out, BUNDLE_DECLARATION);
    return &input->left_out;
}

void layer_asset(struct layer *layer, const char *asset)
{
    for (size_t i = 0; i < layer->input_count; i++)
        if (text_is(layer->inputs[i].name, asset))
            return;
    const struct asset *found = assets;
    while (strcmp(found->name, asset) != 0)
        found++;
    buf_add_text(layer_input(layer, asset), found->text);
}

void layer_script(struct layer *layer, struct step *step, const char *asset)
{
    layer_asset(layer, asset);
    words_add(&step->argv, "sh");
    words_format(&step->argv, BUILD_IN "/%s", asset);
}

/* The size comes first, so that no two lists of values give the same bytes. */
static void mix(SHA2_CTX *digest, const void *bytes, size_t size)
{
    SHA256Update(digest, (const uint8_t *)&size, sizeof(size));
    SHA256Update(digest, bytes, size);
}

static void mix_text(SHA2_CTX *digest, const char *text)
{
    mix(digest, text, strlen(text));
}

static bool mix_entry(void *arg, const struct tree_entry *entry, struct error *err)
{
    SHA2_CTX *digest = arg;
    mode_t kind = entry->status.st_mode & (S_IFMT | S_IXUSR);
    mix_text(digest, entry->path);
    mix(digest, &kind, sizeof(kind));
    mix_text(digest, entry->link ? entry->link : "");
    if (entry->fd < 0)
        return true;
    mix(digest, &entry->status.st_size, sizeof(entry->status.st_size));
    uint8_t block[16 * KIB];
    ssize_t got;
    while ((got = read(entry->fd, block, sizeof(block))) > 0)
        SHA256Update(digest, block, (size_t)got);
    return got == 0 || error_errno(err, "read %s", entry->path);
}

/* A lone file is a large archive that stays in place. Its identity stands for its content, as
 * reading it at each start would take longer than the start. */
static bool mix_path(SHA2_CTX *digest, const struct input *input, struct error *err)
{
    const char *path = input->path;
    AUTO_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno(err, "read %s", path);
    if (S_ISDIR(status.st_mode))
        return tree_walk(fd, words_list(&input->left_out), mix_entry, digest, err);
    mix(digest, &status.st_ino, sizeof(status.st_ino));
    mix(digest, &status.st_size, sizeof(status.st_size));
    mix(digest, &status.st_ctim, sizeof(status.st_ctim));
    return true;
}

bool layer_seal(struct layer *layer, const char *key_below, struct error *err)
{
    SHA2_CTX digest;
    SHA256Init(&digest);
    mix_text(&digest, key_below);
    for (const struct step *step = layer->steps; step < layer->steps + layer->step_count; step++) {
        mix(&digest, &step->argv.count, sizeof(step->argv.count));
        for (size_t i = 0; i < step->argv.count; i++)
            mix_text(&digest, step->argv.items[i]);
    }
    for (size_t i = 0; i < layer->input_count; i++) {
        const struct input *input = &layer->inputs[i];
        mix_text(&digest, input->name);
        mix(&digest, buf_text(&input->content), input->content.size);
        if (input->path && !mix_path(&digest, input, err))
            return false;
    }
    uint8_t sum[SHA256_DIGEST_LENGTH];
    SHA256Final(sum, &digest);
    text_hex(layer->key, sum, LAYER_KEY_DIGITS / 2);
    return true;
}

bool layer_is_key(const char *text)
{
    return strlen(text) == LAYER_KEY_DIGITS && strspn(text, "0123456789abcdef") == LAYER_KEY_DIGITS;
}

static bool stage_input(const struct input *input, int dir_fd, struct error *err)
{
    if (!input->path)
        return file_write(dir_fd, input->name, input->content.data, input->content.size, 0644, err);
    AUTO_FD int from_fd = open(input->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (from_fd < 0 || fstat(from_fd, &status) < 0)
        return error_errno(err, "read %s", input->path);
    if (!S_ISDIR(status.st_mode))
        return tree_copy_file(from_fd, dir_fd, input->name, 0644, err);
    if (!file_make_folders(dir_fd, input->name, 0755, err))
        return false;
    AUTO_FD int to_fd = openat(dir_fd, input->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return tree_copy(from_fd, to_fd, words_list(&input->left_out), err);
}

bool layer_stage(const struct layer *layer, const char *folder, struct error *err)
{
    if (!file_make_folders(AT_FDCWD, folder, 0755, err))
        return false;
    AUTO_FD int dir_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < layer->input_count; i++)
        if (!stage_input(&layer->inputs[i], dir_fd, err))
            return false;
    return true;
}

void layer_free(struct layer *layer)
{
    for (size_t i = 0; i < layer->step_count; i++) {
        free(layer->steps[i].label);
        words_free(&layer->steps[i].argv);
    }
    for (size_t i = 0; i < layer->input_count; i++) {
        free(layer->inputs[i].name);
        free(layer->inputs[i].path);
        buf_free(&layer->inputs[i].content);
        words_free(&layer->inputs[i].left_out);
    }
    free(layer->steps);
    free(layer->inputs);
    free(layer->title);
    *layer = (struct layer){0};
}

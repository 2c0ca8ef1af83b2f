#include "actors/helper/local/builder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "actors/helper/image/build.h"
#include "actors/helper/image/host.h"
#include "actors/helper/local/ids.h"
#include "actors/helper/local/resolver.h"
#include "actors/helper/local/sandbox.h"
#include "actors/helper/local/store.h"
#include "actors/runtime/child.h"
#include "actors/runtime/file.h"
#include "proto/limits.h"

#define BOOTSTRAP_ROOT "/run/build/root"
#define USR_MERGE_HOOKS "/usr/share/mmdebstrap/hooks/merged-usr"

_Static_assert(RECIPE_MAX_LAYERS + 1 <= ROOTFS_MAX_LAYERS, "a sandbox must hold any image");

/* One try at one layer. */
struct site {
    const struct base *base;
    const struct layer *layer;
    const struct stack *below;
    char *folder, *in, *host, *scratch, *work, *changes, *downloads;
};

static const char *keyring_of(const struct base *base)
{
    return host_keyring() ? host_keyring() : base->keyring;
}

bool builder_can_bootstrap(const struct base *base, struct error *err)
{
    AUTO_FREE char *program = child_find("mmdebstrap");
    if (!program)
        return error_set(err, ERROR_UNAVAILABLE,
                         "The local provider needs mmdebstrap to build a base. Run `sudo apt-get "
                         "install mmdebstrap`.");
    if (access(keyring_of(base), R_OK) < 0)
        return error_set(err, ERROR_UNAVAILABLE,
                         "Building %s needs its archive's keys, in %s. Run `sudo apt-get install "
                         "%s`, set CARREL_APT_KEYRING, or choose another base.",
                         base->name, keyring_of(base), base->keyring_package);
    return true;
}

/* The bare release, which other builders get from a registry. Its key covers the ids that own its
 * files, and leaves out the keyring, whose updates are no reason to build again. */
static bool make_release(struct layer *layer, const struct base *base, struct error *err)
{
    struct ids first;
    if (!ids_first(&first, err))
        return false;
    layer->title = xstrdup(base->name);
    struct step *step = layer_step(layer, true, "Building the base system");
    step->hint = "Check the network and the host's apt mirror, or set CARREL_APT_MIRROR.";
    layer_script(layer, step, "release.sh");
    words_add(&step->argv, BOOTSTRAP_ROOT, base->suite);
    words_format(&step->argv, "--components=%s", base->components);
    if (base->needs_usr_merge)
        words_add(&step->argv, ("--hook-dir=" USR_MERGE_HOOKS));
    AUTO_FREE char *owner = xformat("%s %u %u", base_architecture(), first.uid, first.gid);
    bool sealed = layer_seal(layer, owner, err);
    layer_input_path(layer, "keyring.gpg", keyring_of(base));
    return sealed;
}

static pid_t start_step(void *arg, const struct step *step, const char *const *env,
                        const int fds[3], struct error *err)
{
    const struct site *site = arg;
    bool bootstrap = site->below->files.count == 0;
    struct sandbox_spec spec = {
        .argv = words_list(&step->argv),
        .env = env,
        .fds = {fds[0], fds[1], fds[2]},
        .fd_count = 3,
        .power = bootstrap ? SANDBOX_ADMIN : SANDBOX_ROOT,
        .host_network = step->download,
        .most_processes = LIMIT_BUILD_PROCESSES,
        .rootfs = {.layers = &site->below->files,
                   .layer_count = site->below->files.count,
                   .upper = step->download ? NULL : site->folder},
    };
    struct rootfs_mount *mount = spec.rootfs.mounts;
    *mount++ = (struct rootfs_mount){.target = "/run", .options = "mode=755"};
    *mount++ = (struct rootfs_mount){.target = "/tmp"};
    *mount++ = (struct rootfs_mount){.target = "/dev/shm"};
    *mount++ = (struct rootfs_mount){.target = BUILD_IN, .source = site->in};
    *mount++ = (struct rootfs_mount){BUILD_DOWNLOADS, site->downloads, .writable = true};
    *mount++ = (struct rootfs_mount){BUILD_SCRATCH, site->scratch, .writable = true};
    if (bootstrap)
        *mount++ = (struct rootfs_mount){BOOTSTRAP_ROOT, site->changes, .writable = true};
    if (step->download) {
        spec.rootfs.layer_count = bootstrap ? 0 : 1 + site->layer->tool_layers;
        *mount++ = (struct rootfs_mount){.target = BUILD_HOST, .source = site->host};
        resolver_add_mounts(mount, bootstrap);
    }
    return sandbox_spawn(&spec, err);
}

static bool downloads_anything(const struct layer *layer)
{
    return layer->steps[0].download;
}

static bool set_up(const struct site *site, struct error *err)
{
    /* A killed helper may have left its try here. */
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, site->folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", site->folder, names.items[i]);
        if (!ids_remove_tree(path, err))
            return false;
    }
    const char *const owned[] = {site->changes, site->work, site->scratch, site->downloads, NULL};
    return ids_make_folders(owned, err) && layer_stage(site->layer, site->in, err) &&
           (!downloads_anything(site->layer) || host_stage(site->base, site->host, err));
}

/* All was written with no sync, and a power cut must not leave a layer that only looks whole. */
static bool publish(const struct site *site, int claim_fd, const char *destination,
                    struct error *err)
{
    uint64_t bytes;
    if (!ids_measure(site->changes, &bytes, err))
        return false;
    AUTO_FREE char *finished = xformat("%s/layer", site->folder);
    AUTO_FREE char *path = xformat("%s/" STORE_RECORD, finished);
    json_auto_t *record = json_pack("{sssosI}", "base", site->base->name, "content",
                                    json_text(site->layer->title), "bytes", (json_int_t)bytes);
    if (!file_write_json(AT_FDCWD, path, record, err))
        return false;
    ids_remove_tree(site->downloads, NULL);
    ids_remove_tree(site->scratch, NULL);
    if (syncfs(claim_fd) < 0 || rename(finished, destination) < 0)
        return error_errno(err, "put the layer in %s", destination);
    return true;
}

static bool build(const struct base *base, const struct layer *layer, const struct stack *below,
                  int claim_fd, const char *destination, struct error *err)
{
    AUTO_FREE char *folder = store_path("building", layer->key);
    AUTO_FREE char *downloads = store_path("downloads", layer->key);
    AUTO_FREE char *in = xformat("%s/in", folder);
    AUTO_FREE char *host = xformat("%s/host", folder);
    AUTO_FREE char *scratch = xformat("%s/scratch", folder);
    AUTO_FREE char *work = xformat("%s/" ROOTFS_WORK, folder);
    AUTO_FREE char *changes = xformat("%s/" ROOTFS_CHANGES, folder);
    struct site site = {base, layer, below, folder, in, host, scratch, work, changes, downloads};
    if ((below->files.count > 0 || builder_can_bootstrap(base, err)) && set_up(&site, err) &&
        build_layer(layer, base, start_step, &site, err) &&
        publish(&site, claim_fd, destination, err))
        return true;
    /* On a full disk, what was fetched is in everyone's way. */
    if (err->code == ERROR_RESOURCE || !downloads_anything(layer))
        ids_remove_tree(downloads, NULL);
    return false;
}

/* Gives the layer's hold. */
static int get_layer(const struct base *base, const struct layer *layer, const struct stack *below,
                     const char *folder, struct error *err)
{
    int hold;
    while ((hold = store_hold(folder)) < 0) {
        int claim_fd = store_claim(layer->key, layer->title, err);
        if (claim_fd < 0)
            return -1;
        bool there = file_exists(AT_FDCWD, folder);
        bool built = there || build(base, layer, below, claim_fd, folder, err);
        hold = built ? store_hold(folder) : -1;
        int cause = errno;
        store_release(layer->key, &claim_fd);
        if (hold >= 0 || !built)
            return hold;
        if (file_exists(AT_FDCWD, folder)) { /* else it was pruned at once, and we go again */
            errno = cause;
            error_fill_errno(err, "open %s", folder);
            return -1;
        }
    }
    return hold;
}

static void explain_full_disk(struct error *err)
{
    if (err->code != ERROR_FAILED || !strstr(err->text, strerror(ENOSPC)))
        return;
    err->code = ERROR_RESOURCE;
    error_fill_prefix(err, "The disk is full. Free some, run `carrelctl prune`, or move "
                           "CARREL_CACHE_DIR. The build stopped here");
}

bool builder_get(const struct plan *plan, struct stack *stack, struct error *err)
{
    struct recipe recipe;
    struct layer release = {0};
    AUTO_BUF struct buf folder = {0};
    AUTO_FREE char *area = store_path("layers", NULL);
    buf_add_text(&folder, area);
    bool whole = recipe_make(&recipe, plan, err) && make_release(&release, plan->base, err);
    for (size_t i = 0; whole && i <= recipe.count; i++) {
        const struct layer *layer = i == 0 ? &release : &recipe.layers[i - 1];
        buf_format(&folder, "/%s", layer->key);
        stack->holds[i] = get_layer(plan->base, layer, stack, folder.data, err);
        whole = stack->holds[i] >= 0;
        if (whole)
            words_format(&stack->files, "%s/" STORE_FILES, folder.data);
    }
    layer_free(&release);
    recipe_free(&recipe);
    if (!whole)
        explain_full_disk(err);
    return whole;
}

void builder_release(struct stack *stack)
{
    for (size_t i = stack->files.count; i-- > 0;)
        fd_close(&stack->holds[i]);
    words_free(&stack->files);
}

#include "actors/helper/local/builder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "actors/helper/image/build.h"
#include "actors/helper/image/host.h"
#include "actors/helper/local/ids.h"
#include "actors/helper/local/local.h"
#include "actors/helper/local/resolver.h"
#include "actors/helper/local/sandbox.h"
#include "actors/helper/local/store.h"
#include "actors/helper/workshop.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/loop/log.h"
#include "actors/runtime/process/child.h"

#define BOOTSTRAP_ROOT "/run/build/root"
#define CRIU_BASE "debian-13"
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
    if (!program) {
        AUTO_FREE char *command = host_install_command("mmdebstrap");
        return error_set(err, ERROR_UNAVAILABLE,
                         "The local provider needs mmdebstrap to build a base. %s, or use the "
                         "docker provider.",
                         command ? command : "This host's packages have none: install it by hand");
    }
    if (access(keyring_of(base), R_OK) == 0)
        return true;
    AUTO_FREE char *command = host_keyring() ? NULL : host_install_command(base->keyring_package);
    return error_set(err, ERROR_UNAVAILABLE,
                     "Building %s needs its archive's keys, in %s. %s, or choose another base.",
                     base->name, keyring_of(base),
                     command ? command : "Set CARREL_APT_KEYRING to a copy of them");
}

static struct step *add_bootstrap(struct layer *layer, const struct base *base, const char *label,
                                  const char *script)
{
    struct step *step = layer_step(layer, true, "%s", label);
    step->hint = "Check the network and the host's apt mirror, or set CARREL_APT_MIRROR.";
    layer_script(layer, step, script);
    words_add(&step->argv, BOOTSTRAP_ROOT, base->suite);
    return step;
}

/* The key covers the ids that own its files, and leaves out the keyring, whose updates are no
 * reason to build again. */
static bool seal_bootstrap(struct layer *layer, const struct base *base, struct error *err)
{
    struct ids first;
    if (!ids_first(&first, err))
        return false;
    AUTO_FREE char *owner = xformat("%s %u %u", base_architecture(), first.uid, first.gid);
    bool sealed = layer_seal(layer, owner, err);
    layer_input_path(layer, "keyring.gpg", keyring_of(base));
    return sealed;
}

/* The bare release, which other builders get from a registry. */
static bool make_release(struct layer *layer, const struct base *base, struct error *err)
{
    layer->title = xstrdup(base->name);
    struct step *step = add_bootstrap(layer, base, "Building the base system", "release.sh");
    words_format(&step->argv, "--components=%s", base->components);
    if (base->needs_usr_merge)
        words_add(&step->argv, ("--hook-dir=" USR_MERGE_HOOKS));
    return seal_bootstrap(layer, base, err);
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
           (!downloads_anything(site->layer) ||
            host_stage(site->base, site->layer, site->host, err));
}

/* All was written with no sync, and a power cut must not leave a layer that only looks whole. */
static bool publish(const struct site *site, int claim_fd, const char *destination,
                    struct error *err)
{
    uint64_t bytes;
    if (!ids_measure(site->changes, &bytes, err))
        return false;
    AUTO_FREE char *finished = xformat("%s/layer", site->folder);
    json_t *facts = JSON_OBJECT({"base", json_text(site->base->name)},
                                {"content", json_text(site->layer->title)},
                                {"bytes", json_integer((json_int_t)bytes)});
    if (!store_write_record(finished, facts, err))
        return false;
    ids_remove_tree(site->downloads, NULL);
    ids_remove_tree(site->scratch, NULL);
    /* A carrel of the first release, which takes other locks, may have put it there meanwhile. */
    if (syncfs(claim_fd) < 0 || (rename(finished, destination) < 0 && errno != ENOTEMPTY))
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

static bool discard(const char *folder, int hold_fd, struct error *err)
{
    log_line("The cached layer %s is damaged, and is built again.", strrchr(folder, '/') + 1);
    return store_discard(folder, hold_fd, err);
}

static char *folder_of(const struct stack *stack, size_t layer)
{
    const char *files = stack->files.items[layer];
    return xstrndup(files, strlen(files) - strlen("/" STORE_FILES));
}

void builder_doubt(const struct stack *stack)
{
    for (size_t i = 0; i < stack->files.count; i++) {
        AUTO_FREE char *folder = folder_of(stack, i);
        store_doubt(folder);
    }
}

static bool check_stack(void *arg)
{
    const struct stack *stack = arg;
    for (size_t i = 0; i < stack->files.count; i++) {
        AUTO_FREE char *folder = folder_of(stack, i);
        if (!store_is_intact(folder, STORE_CHECK_DUE)) {
            discard(folder, stack->holds[i], NULL);
            return false;
        }
    }
    return true;
}

struct image {
    const struct base *base;
    struct layer release;
    struct recipe recipe;
};

/* Holds the layers from the bottom up. If `mending`, it builds those that are missing or damaged;
 * otherwise it only glances at each, and stops at the first such one. */
static bool hold_layers(const struct image *image, bool mending, struct stack *stack,
                        struct error *err)
{
    AUTO_BUF struct buf folder = {0};
    AUTO_FREE char *area = store_path("layers", NULL);
    buf_add_text(&folder, area);
    enum store_check check = mending ? STORE_CHECK_WHOLE : STORE_CHECK_PRESENT;
    for (size_t i = 0; i <= image->recipe.count; i++) {
        const struct layer *layer = i == 0 ? &image->release : &image->recipe.layers[i - 1];
        buf_format(&folder, "/%s", layer->key);
        AUTO_FD int hold = store_hold(folder.data);
        if (hold >= 0 && !store_is_intact(folder.data, check)) {
            if (mending && !discard(folder.data, hold, err))
                return false;
            fd_close(&hold);
            store_sweep();
        }
        if (hold < 0 && mending)
            hold = get_layer(image->base, layer, stack, folder.data, err);
        if (hold < 0)
            return false;
        stack->holds[i] = fd_take(&hold);
        words_format(&stack->files, "%s/" STORE_FILES, folder.data);
    }
    return true;
}

static bool get_image(const struct plan *plan, const struct image *image, struct stack *stack,
                      struct error *err)
{
    if (workshop_is_enabled()) {
        if (hold_layers(image, false, stack, err)) {
            provider_leave_check(check_stack, stack);
            return true;
        }
        builder_release(stack);
        store_sweep(); /* a damaged layer may be waiting to go */
        const char *key = image->recipe.layers[image->recipe.count - 1].key;
        if (!workshop_build(&local_provider, plan, key, err))
            return false;
    }
    return hold_layers(image, true, stack, err);
}

bool builder_get(const struct plan *plan, struct stack *stack, struct error *err)
{
    struct image image = {.base = plan->base};
    bool whole = recipe_make(&image.recipe, plan, err) &&
                 make_release(&image.release, plan->base, err) &&
                 get_image(plan, &image, stack, err);
    layer_free(&image.release);
    recipe_free(&image.recipe);
    if (!whole)
        explain_full_disk(err);
    return whole;
}

bool builder_get_criu(bool may_fetch, struct stack *stack, struct error *err)
{
    struct image image = {.base = base_find(CRIU_BASE, err)};
    image.release.title = xstrdup("CRIU");
    add_bootstrap(&image.release, image.base, "Fetching CRIU", "criu.sh");
    bool held = seal_bootstrap(&image.release, image.base, err) &&
                hold_layers(&image, may_fetch, stack, err);
    layer_free(&image.release);
    return held;
}

void builder_pin(const struct stack *stack, const char *path)
{
    for (size_t i = 0; i < stack->files.count; i++) {
        AUTO_FREE char *folder = folder_of(stack, i);
        store_pin(folder, path);
    }
}

void builder_release(struct stack *stack)
{
    provider_leave_check(NULL, NULL);
    builder_let_go(stack);
}

void builder_let_go(struct stack *stack)
{
    for (size_t i = stack->files.count; i-- > 0;)
        fd_close(&stack->holds[i]);
    words_free(&stack->files);
}

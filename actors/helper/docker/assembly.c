#include "actors/helper/docker/assembly.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/docker/damage.h"
#include "actors/helper/docker/dialect.h"
#include "actors/helper/docker/docker.h"
#include "actors/helper/docker/engine.h"
#include "actors/helper/docker/leftovers.h"
#include "actors/helper/docker/repository.h"
#include "actors/helper/greeting.h"
#include "actors/helper/image/build.h"
#include "actors/helper/image/host.h"
#include "actors/helper/image/recipe.h"
#include "actors/helper/progress.h"
#include "actors/helper/workshop.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/tree.h"

#define BUILD_VOLUME "/run/build"

/* The volume may be from an earlier try, of which only the downloads are wanted. */
#define UNPACK_INPUTS                                                                              \
    "rm -rf " BUILD_IN " " BUILD_SCRATCH " && mkdir -p " BUILD_DOWNLOADS " " BUILD_SCRATCH         \
    " && tar -x --no-same-owner --warning=no-unknown-keyword -C " BUILD_VOLUME

/* A download's environment may hold a proxy's password, which a command line would show to all. */
#define ENVIRONMENT "environment"
#define WITH_ENVIRONMENT                                                                           \
    "while IFS= read -r line; do export \"$line\"; done < " BUILD_HOST "/" ENVIRONMENT             \
    "; exec \"$@\""

/* The recipe's layers, then the guest's. */
struct layer_stack {
    struct recipe recipe;
    struct layer guest;
};

/* One try at one layer. Its downloads share one container and its other steps another, and the two
 * share a volume. The host's credentials are only in the memory of the first. */
struct site {
    const struct plan *plan;
    const struct layer_stack *stack;
    size_t index;
    struct container *container;
    bool entered, downloading;
    char *folder, *volume;
};

static const struct layer *layer_at(const struct layer_stack *stack, size_t index)
{
    return index < stack->recipe.count ? &stack->recipe.layers[index] : &stack->guest;
}

/* The image that has the first `count` layers. */
static char *image_of(const struct site *site, size_t count)
{
    return count ? repository_image(layer_at(site->stack, count - 1)->key)
                 : xstrdup(site->plan->base->image);
}

static bool note_file(void *listing, const struct tree_entry *entry, UNUSED struct error *err)
{
    if (entry->fd >= 0)
        buf_format(listing, "%s %lld %lld.%ld\n", entry->path, (long long)entry->status.st_size,
                   (long long)entry->status.st_mtim.tv_sec, entry->status.st_mtim.tv_nsec);
    return true;
}

/* Its key comes from a listing, since reading all of the guest would slow each start. */
static bool make_guest_layer(struct layer *layer, const char *key_below, struct error *err)
{
    AUTO_FREE char *folder = places_program("guest");
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open %s", folder);
    layer->title = xstrdup("carrel's guest");
    words_add(&layer_step(layer, false, "Adding %s", layer->title)->argv, "cp", "-R",
              (BUILD_IN "/guest/."), GUEST_FOLDER);
    if (!tree_walk(fd, NULL, note_file, layer_input(layer, "listing"), err) ||
        !layer_seal(layer, key_below, err))
        return false;
    layer_input_path(layer, "guest", folder);
    return true;
}

static bool find_image(const char *image, bool *found, struct error *err)
{
    AUTO_WORDS struct words ids = {0};
    bool answered = engine_ask(ARGUMENTS("images", "--quiet", image), &ids, err);
    *found = ids.count > 0;
    return answered;
}

static bool pull(const struct base *base, struct error *err)
{
    progress_phase("Pulling %s", base->image);
    if (engine_work(ARGUMENTS("pull", base->image), -1, err))
        return true;
    AUTO_FREE char *cause = xstrdup(err->text);
    if (err->code == ERROR_FAILED)
        error_fill(err, ERROR_UNAVAILABLE,
                   "The Docker engine has no image %s, and could not pull it: %s Load or tag an "
                   "image of %s under that name.",
                   base->image, cause, base->name);
    return false;
}

/* The guest is built for this host, so it runs on no other architecture. */
static bool get_base(const struct base *base, struct error *err)
{
    bool found;
    AUTO_WORDS struct words lines = {0};
    if (!find_image(base->image, &found, err) || (!found && !pull(base, err)) ||
        !engine_ask(ARGUMENTS("image", "inspect", "--format={{.Architecture}}", base->image),
                    &lines, err))
        return false;
    return words_contain(&lines, base_architecture()) ||
           error_set(err, ERROR_UNAVAILABLE,
                     "The Docker engine's %s is for %s, but this carrel is built for %s. Use an "
                     "engine and an image of that architecture.",
                     base->image, lines.count ? lines.items[0] : "?", base_architecture());
}

static bool send_inputs(const struct site *site, struct error *err)
{
    AUTO_FD int folder_fd = open(site->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int read_fd = -1, write_fd = -1;
    if (folder_fd < 0 || !fd_pipe(&read_fd, &write_fd, NULL))
        return error_errno(err, "pack %s", site->folder);
    AUTO_FREE char *program = places_program("carrel-archive");
    struct child_spec spec = {.argv = ARGUMENTS(program, "pack"),
                              .fds = {-1, -1, STDERR_FILENO, write_fd, folder_fd},
                              .fd_count = 5,
                              .death_signal = SIGKILL};
    pid_t pid = child_spawn(&spec, err);
    if (pid < 0)
        return false;
    fd_close(&write_fd);
    bool sent = engine_work(
        ARGUMENTS("exec", "--interactive", site->container->name, "sh", "-c", (UNPACK_INPUTS)),
        read_fd, err);
    if (!sent)
        kill(pid, SIGKILL);
    int status = -1;
    waitpid(pid, &status, 0);
    return sent && (status == 0 || error_set(err, ERROR_FAILED, "Packing a build's inputs %s.",
                                             child_ending(status).text));
}

/* Downloads see the network of the engine's host, as they see this host's on the local provider. */
static bool enter(struct site *site, bool download, struct error *err)
{
    const struct layer *layer = layer_at(site->stack, site->index);
    AUTO_FREE char *image = image_of(site, download ? layer->tool_layers : site->index);
    AUTO_WORDS struct words options = {0};
    words_add(&options, "--user=0:0", "--tmpfs=/run:exec,mode=755", "--tmpfs=/tmp:exec");
    words_format(&options, "--pids-limit=%d", LIMIT_BUILD_PROCESSES);
    words_format(&options, "--volume=%s:" BUILD_VOLUME ":nocopy", site->volume);
    if (download) {
        words_add(&options, "--network=host", ("--tmpfs=" BUILD_HOST));
    } else {
        words_add(&options, "--network=none");
        repository_label(&options, site->plan->base, layer,
                         site->index ? layer_at(site->stack, site->index - 1)->key : NULL);
    }
    struct container_spec spec = {.sandbox_id = site->plan->sandbox_id,
                                  .image = image,
                                  .options = words_list(&options),
                                  .command = ARGUMENTS("cat"),
                                  .with_proxies = download};
    /* The host's folder is among the inputs only if the layer begins with a download. */
    bool needs_inputs = download || !site->entered;
    site->entered = true;
    site->downloading = download;
    return container_stop(site->container, err) && container_start(site->container, &spec, err) &&
           (!needs_inputs || send_inputs(site, err));
}

static bool stage_environment(const struct site *site, const char *const *env, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/host/" ENVIRONMENT, site->folder);
    AUTO_BUF struct buf lines = {0};
    for (; *env; env++)
        buf_format(&lines, "%s\n", *env);
    return file_write(AT_FDCWD, path, lines.data, lines.size, 0600, err);
}

static pid_t start_step(void *arg, const struct step *step, const char *const *env,
                        const int fds[3], struct error *err)
{
    struct site *site = arg;
    if ((!site->entered || site->downloading != step->download) &&
        ((step->download && !stage_environment(site, env, err)) ||
         !enter(site, step->download, err)))
        return -1;
    AUTO_WORDS struct words command = {0};
    words_add(&command, "exec");
    for (; !step->download && *env; env++)
        words_format(&command, "--env=%s", *env);
    if (step->feed)
        words_add(&command, "--interactive");
    words_add(&command, site->container->name);
    if (step->download)
        words_add(&command, "sh", "-c", (WITH_ENVIRONMENT), "sh");
    words_add_list(&command, words_list(&step->argv));
    return engine_spawn(words_list(&command), fds, SIGKILL, err);
}

static bool stage(const struct site *site, const struct layer *layer, struct error *err)
{
    AUTO_FREE char *in = xformat("%s/in", site->folder);
    AUTO_FREE char *host = xformat("%s/host", site->folder);
    return layer_stage(layer, in, err) &&
           (!layer->steps[0].download || host_stage(site->plan->base, layer, host, err));
}

/* The engine finishes a commit whatever becomes of us, and makes a broken image if the container
 * ends meanwhile. So the image gets its name only once the container is seen to have outlasted it.
 * It inherits the container's labels, of which none may make it a part of this sandbox. */
static bool publish(const struct site *site, const struct layer *layer, struct error *err)
{
    const char *container = site->container->name;
    AUTO_FREE char *image = repository_image(layer->key);
    AUTO_WORDS struct words printed = {0};
    progress_phase("Saving the image with %s", layer->title);
    AUTO_WORDS struct words commit = {0};
    words_add(&commit, "commit", "--message", repository_comment(),
              ("--change=LABEL " LEFTOVERS_LABEL "=\"\""), "--change=CMD [\"bash\"]");
    if (dialect()->podman_cli)
        words_add(&commit, "--format=docker"); /* its own has no comment */
    words_add(&commit, container);
    return damage_seal(container, err) &&
           (engine_await(words_list(&commit), &printed, err) || dialect_explain_commit(err)) &&
           engine_ask(ARGUMENTS("exec", container, "true"), NULL, err) &&
           engine_ask(
               ARGUMENTS("tag", printed.count ? printed.items[printed.count - 1] : "", image), NULL,
               err);
}

static bool build(struct site *site, const struct layer *layer, struct error *err)
{
    bool built = stage(site, layer, err) &&
                 build_layer(layer, site->plan->base, start_step, site, err) &&
                 publish(site, layer, err);
    struct error later;
    bool stopped = container_stop(site->container, built ? err : &later);
    if (stopped && site->entered &&
        (built || !layer->steps[0].download || err->code == ERROR_RESOURCE))
        engine_insist(ARGUMENTS("volume", "rm", site->volume), NULL, NULL);
    file_remove_tree(AT_FDCWD, site->folder, NULL);
    return built && stopped;
}

static bool get_layer(const struct plan *plan, const struct layer_stack *stack, size_t index,
                      struct container *container, struct error *err)
{
    const struct layer *layer = layer_at(stack, index);
    AUTO_FREE char *image = repository_image(layer->key);
    AUTO_FD int claim_fd = repository_claim(layer, err);
    bool found;
    if (claim_fd < 0 || !find_image(image, &found, err))
        return false;
    if (found)
        return true;
    AUTO_FREE char *folder = xformat("%s/build", plan->folder);
    AUTO_FREE char *volume = repository_volume(layer->key);
    struct site site = {plan, stack, index, container, .folder = folder, .volume = volume};
    return (index > 0 || get_base(plan->base, err)) && build(&site, layer, err);
}

/* Nothing is built on a damaged image, which would then count as a part of the new one. */
static bool drop_damaged(const struct plan *plan, const struct words *images, struct error *err)
{
    AUTO_WORDS struct words present = {0};
    bool found = true;
    for (size_t i = 0; found && i < images->count; i++) {
        if (!find_image(images->items[i], &found, err))
            return false;
        if (found)
            words_add(&present, images->items[i]);
    }
    if (present.count > 1)
        damage_drop(&present, plan->sandbox_id);
    return true;
}

static bool get_stack(const struct plan *plan, const struct layer_stack *stack,
                      const struct words *images, struct container *container, struct error *err)
{
    const char *top = images->items[images->count - 1];
    bool found = false;
    if (workshop_is_enabled() &&
        (!find_image(top, &found, err) ||
         (!found && (!workshop_build(&docker_provider, plan, stack->guest.key, err) ||
                     !find_image(top, &found, err)))))
        return false;
    if (found)
        return true;
    if (!drop_damaged(plan, images, err))
        return false;
    for (size_t i = 0; i <= stack->recipe.count; i++)
        if (!get_layer(plan, stack, i, container, err))
            return false;
    return true;
}

bool assembly_get(const struct plan *plan, struct container *container, struct words *images,
                  struct error *err)
{
    struct layer_stack stack = {0};
    bool made =
        recipe_make(&stack.recipe, plan, err) &&
        make_guest_layer(&stack.guest, stack.recipe.layers[stack.recipe.count - 1].key, err);
    words_add(images, plan->base->image);
    for (size_t i = 0; made && i <= stack.recipe.count; i++) {
        AUTO_FREE char *image = repository_image(layer_at(&stack, i)->key);
        words_add(images, image);
    }
    made = made && get_stack(plan, &stack, images, container, err);
    layer_free(&stack.guest);
    recipe_free(&stack.recipe);
    return made;
}

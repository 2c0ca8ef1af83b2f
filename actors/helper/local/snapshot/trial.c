#include "actors/helper/local/snapshot/trial.h"

#include <sys/socket.h>

#include "actors/helper/greeting.h"
#include "actors/helper/local/instance.h"
#include "actors/helper/local/snapshot/criu.h"
#include "actors/helper/local/store.h"
#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"

static void ignore_end(UNUSED struct instance *instance, UNUSED const char *cause)
{
}

/* The socket listens at an address of the kernel's choosing, and nobody connects. */
static bool bring_up(struct instance *instance, const struct stack *stack, const char *image,
                     struct error *err)
{
    struct plan plan = {.width = LIMIT_SCREEN_MIN_WIDTH, .height = LIMIT_SCREEN_MIN_HEIGHT};
    const struct sockaddr anywhere = {AF_UNIX};
    text_random_hex(plan.token, sizeof(plan.token) - 1);
    AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, &anywhere, sizeof(anywhere.sa_family)) < 0 || listen(fd, 1) < 0)
        return error_errno(err, "make a socket");
    if (!instance_spawn(instance, stack, image, fd, err) || !instance_greet(instance, &plan, err))
        return false;
    if (!image) /* only for the answer, which says that its driver serves */
        greeting_send_to_copy(&plan, instance->stdin_fd);
    return instance_await(instance, criu_limit_ms(0), err);
}

/* Its folder counts as a build's, so a sweep clears it if we are killed. */
bool trial_run(const struct stack *stack, struct error *err)
{
    char key[LAYER_KEY_DIGITS + 1];
    text_random_hex(key, LAYER_KEY_DIGITS);
    int claim_fd = store_claim(key, "the cache", err);
    if (claim_fd < 0)
        return false;
    AUTO_FREE char *folder = store_path("building", key);
    struct instance instance = {.on_end = ignore_end};
    bool works =
        caps_read(&instance.caps, key, err) && bring_up(&instance, stack, NULL, err) &&
        (criu_dump(instance_init(&instance), folder, err) || error_prefix(err, "A dump fails")) &&
        instance_halt(&instance, err) &&
        (bring_up(&instance, stack, folder, err) || error_prefix(err, "A restore fails"));
    instance_halt(&instance, NULL);
    caps_free(&instance.caps);
    store_release(key, &claim_fd);
    return works;
}

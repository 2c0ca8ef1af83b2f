#include "actors/helper/docker/damage.h"

#include "actors/helper/docker/container.h"
#include "actors/helper/docker/engine.h"
#include "actors/runtime/loop/log.h"

#define SEAL "/etc/carrel-checksum"
#define CHECKSUM "find /usr /opt -xdev ! -type d -printf '%p %m %s\\n' | LC_ALL=C sort | cksum"

/* The first release sealed nothing. */
#define CHECK "[ ! -e " SEAL " ] || [ \"$(" CHECKSUM ")\" = \"$(cat " SEAL ")\" ]"

bool damage_seal(const char *container, struct error *err)
{
    return engine_await(ARGUMENTS("exec", container, "sh", "-c", (CHECKSUM " > " SEAL)), NULL, err);
}

enum verdict {
    VERDICT_INTACT,
    VERDICT_FAILED,
    VERDICT_NONE
};

/* It is not cancelled: a CLI that is killed between creating and starting leaves a container. */
static enum verdict examine(const char *image, const char *sandbox_id)
{
    struct error err;
    AUTO_WORDS struct words command = {0};
    container_begin_command(&command, sandbox_id, "-check");
    words_add(&command, "--network=none", "--user=0:0", image, "sh", "-c", (CHECK));
    if (engine_insist(words_list(&command), NULL, &err))
        return VERDICT_INTACT;
    return err.code == ERROR_FAILED && strstr(err.text, "exited with") ? VERDICT_FAILED
                                                                       : VERDICT_NONE;
}

bool damage_drop(const struct words *images, const char *sandbox_id)
{
    size_t first = images->count;
    enum verdict verdict = VERDICT_FAILED;
    while (first > 0 && (verdict = examine(images->items[first - 1], sandbox_id)) == VERDICT_FAILED)
        first--;
    /* If the base fails too, the fault is the engine's, and building again would not help. */
    if (verdict != VERDICT_INTACT || first == images->count)
        return false;
    log_line("The cached image %s is damaged, and is built again.", images->items[first]);
    for (size_t i = images->count; i-- > first;)
        engine_insist(ARGUMENTS("rmi", "--force", "--no-prune", images->items[i]), NULL, NULL);
    return true;
}

#include "tests/faults/container.h"

#include "tests/faults/command.h"
#include "tests/faults/patience.h"
#include "tests/faults/rig.h"

char *container_find(const char *sandbox_id)
{
    AUTO_FREE char *filter = xformat("--filter=label=agentenv.sandbox=%s", sandbox_id);
    return COMMAND("docker", "ps", "--all", "--quiet", filter);
}

static bool is_gone(const char *sandbox_id)
{
    AUTO_FREE char *id = container_find(sandbox_id);
    return !*id;
}

void container_await_gone(const char *sandbox_id)
{
    if (!AWAIT(is_gone(sandbox_id)))
        rig_fail("a container of the sandbox %s is left", sandbox_id);
}

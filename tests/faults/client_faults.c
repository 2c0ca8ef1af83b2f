/* An MCP client that changes its mind, floods, stops reading, or goes. */
#include "proto/limits.h"
#include "tests/faults/patience.h"
#include "tests/faults/trial.h"

#define DEAF_MS 300
#define DEAF_REQUESTS 3000

static bool cancel_all(struct trial *trial)
{
    trial_cancel_all(trial);
    return true;
}

static bool abandon(struct trial *trial)
{
    trial_abandon(trial);
    return true;
}

/* The gate holds the queue still, so the last of these are over its limit. */
static bool flood(struct trial *trial)
{
    const struct request *last = NULL;
    for (int i = 0; i < LIMIT_QUEUED_CALLS + 8; i++)
        last = trial_act(trial, 0);
    server_sync();
    if (!last->error)
        rig_fail("the queue took more than its limit");
    if (dice_below(&trial->dice, 4))
        trial_abandon(trial);
    return true;
}

/* Each reply is small, but the server counts some KiB for it, and so holds its computers. */
static bool stop_reading(struct trial *trial)
{
    server_set_reading(false);
    trial->cue->gate = PHASE_NONE;
    for (int i = 0; i < DEAF_REQUESTS; i++)
        server_call("list_build_computers", json_object());
    for (int i = 0; i < 8; i++)
        trial_act(trial, 0);
    AWAIT_WITHIN(DEAF_MS, false);
    server_set_reading(true);
    return true;
}

static void await_good_end(struct trial *trial)
{
    trial->abandoned = true;
    trial->cue->gate = PHASE_NONE;
    rig_await_end();
    if (server.status != 0)
        rig_fail("the server has not ended well");
}

static bool end_input(struct trial *trial)
{
    server_end_input();
    await_good_end(trial);
    return true;
}

/* The server finds out when it next writes. */
static bool end_output(struct trial *trial)
{
    server_sync();
    server_end_output();
    server_call("list_build_computers", json_object());
    await_good_end(trial);
    server_write_off();
    return true;
}

void client_faults_enlist(void)
{
    static const struct fault faults[] = {
        {"floods", IN(ACTING), FATE_UNHARMED, .strike = flood},
        {"stops-reading", IN_USE, FATE_UNHARMED, .strike = stop_reading},
        {"cancels", IN_START | IN(ACTING), FATE_UNHARMED, .strike = cancel_all},
        {"closes-early", IN(ACTING), FATE_UNHARMED, .strike = abandon},
        {"ends-stdin", IN_ANY, FATE_UNHARMED, .strike = end_input},
        {"ends-stdout", IN_ANY, FATE_UNHARMED, .strike = end_output},
    };
    catalogue_add("client", faults, COUNT_OF(faults));
}

/* An MCP client that changes its mind, floods, stops reading, or goes. */
#include "proto/limits.h"
#include "tests/faults/judge.h"
#include "tests/faults/patience.h"
#include "tests/faults/trial.h"

#define DEAF_MS 300

/* Their replies fill the pipe, and then more than the backlog that the server allows. */
#define UNREAD_TOOL_LISTS 400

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

/* The server's memory stays bounded because its computers then begin no more calls. */
static bool stop_reading(struct trial *trial)
{
    server_set_reading(false);
    for (int i = 0; i < UNREAD_TOOL_LISTS; i++)
        server_ask("tools/list");
    /* Each takes the server a turn of its loop, so after these it has told its actors. */
    for (int turns = 0; turns < 3; turns++) {
        server_ask("ping");
        if (!AWAIT(server_has_read_all()))
            rig_fail("the server takes no more requests");
    }
    const struct request *held = trial_act(trial, 0);
    trial->cue->gate = PHASE_NONE;
    if (AWAIT_WITHIN(DEAF_MS, judge_was_applied(trial, held)))
        rig_fail("a computer began a call for a client that does not read");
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
    server_ask("ping");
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

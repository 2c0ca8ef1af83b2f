/* The role `launch`, which a menu entry runs: it asks an app's server for another copy. */
#include "actors/guest/protocol/fetch.h"
#include "actors/guest/roles.h"
#include "actors/guest/system/layout.h"
#include "actors/runtime/loop/loop.h"

#define LIMIT_LAUNCHER_MS 30000

struct outcome {
    bool launched;
    struct error *err;
};

static void on_reply(void *arg, struct fetch_reply *reply)
{
    struct outcome *outcome = arg;
    json_auto_t *answer = fetch_json(reply, outcome->err);
    outcome->launched = answer != NULL;
    loop_stop();
}

bool launch_main(char **arguments, struct error *err)
{
    AUTO_FREE char *socket_path = xformat(LAYOUT_APP_SOCKET, arguments[0]);
    const struct fetch_request request = {socket_path, "POST", "/agentenv/ext/computer-app/launch",
                                          .timeout_ms = LIMIT_LAUNCHER_MS};
    struct outcome outcome = {.err = err};
    fetch_start(&request, on_reply, &outcome);
    loop_run();
    return outcome.launched || error_prefix(err, "cannot launch %s", arguments[0]);
}

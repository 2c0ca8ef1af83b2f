#include "supervisor/front/http/drain.h"

#include <signal.h>

#include "actors/runtime/loop/log.h"
#include "proto/settings.h"
#include "supervisor/fleet/router.h"
#include "supervisor/front/http/routes.h"

#define LOOK_MS 50
#define LIMIT_FLUSH_MS 2000

/* A client that has just closed its last computer may still want that one's evidence. */
#define QUIET_MS 1000

static struct {
    int64_t patience_s, deadline_ms, quiet_since_ms;
    bool draining, closing;
    struct timer look;
} drain;

static void stop_when_sent(UNUSED void *arg)
{
    if (connections_count()->busy == 0 || loop_now_ms() >= drain.deadline_ms)
        loop_stop();
    else
        timer_start(&drain.look, LOOK_MS, stop_when_sent, NULL);
}

static void on_fleet_closed(UNUSED void *arg)
{
    drain.deadline_ms = loop_now_ms() + LIMIT_FLUSH_MS;
    stop_when_sent(NULL);
}

static void close_now(UNUSED void *arg)
{
    if (drain.closing)
        return;
    drain.draining = drain.closing = true;
    timer_stop(&drain.look);
    routes_drain();
    router_close(on_fleet_closed);
}

static void close_when_idle(UNUSED void *arg)
{
    int64_t now_ms = loop_now_ms();
    if (router_count_open() > 0 || connections_count()->busy > 0)
        drain.quiet_since_ms = now_ms;
    if (now_ms >= MIN(drain.deadline_ms, drain.quiet_since_ms + QUIET_MS))
        close_now(NULL);
    else
        timer_start(&drain.look, LOOK_MS, close_when_idle, NULL);
}

static void on_terminate(UNUSED void *arg)
{
    if (drain.draining) {
        close_now(NULL);
        return;
    }
    drain.draining = true;
    drain.deadline_ms = loop_now_ms() + drain.patience_s * 1000;
    drain.quiet_since_ms = loop_now_ms() - QUIET_MS;
    if (router_count_open() > 0)
        log_line("draining: open computers have %lld s to be closed", (long long)drain.patience_s);
    routes_drain();
    router_drain();
    close_when_idle(NULL);
}

bool drain_on_signals(struct error *err)
{
    loop_on_signal(SIGTERM, on_terminate, NULL);
    loop_on_signal(SIGHUP, on_terminate, NULL);
    loop_on_signal(SIGINT, close_now, NULL);
    return setting_number(CARREL_DRAIN_S, &drain.patience_s, err);
}

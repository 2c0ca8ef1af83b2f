#include "actors/guest/x11/idle.h"

#include <stdio.h>

#include "actors/guest/x11/window.h"
#include "actors/runtime/files/file.h"

#define POLL_MS 1
#define QUIET_POLLS 2
#define BLIND_WAIT_MS 100 /* for an app that can be neither pinged nor watched */

enum activity {
    ACTIVITY_UNKNOWN,
    ACTIVITY_BUSY,
    ACTIVITY_ASLEEP
};

/* `switches` counts the times that the process has gone to sleep. */
static enum activity read_activity(pid_t pid, int64_t *switches)
{
    static const char counter[] = "\nvoluntary_ctxt_switches:";
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/status", (int)pid);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_BUF struct buf status = {0};
    if (fd < 0 || fd_read_some(fd, &status, 8192) <= 0)
        return ACTIVITY_UNKNOWN;
    const char *count = strstr(status.data, counter);
    *switches = count ? strtoll(count + strlen(counter), NULL, 10) : 0;
    return strstr(status.data, "\nState:\tS") ? ACTIVITY_ASLEEP : ACTIVITY_BUSY;
}

static void on_idle(void *arg)
{
    const struct idle_wait *wait = arg;
    wait->fn(wait->arg, true);
}

/* The round trip lets the server answer whatever the sleeping app may be waiting for. */
static void on_poll(void *arg)
{
    struct idle_wait *wait = arg;
    int64_t switches = 0;
    x11_sync();
    enum activity activity = read_activity(wait->pid, &switches);
    bool quiet = activity == ACTIVITY_ASLEEP && switches == wait->switches;
    wait->switches = switches;
    wait->quiet_polls = quiet ? wait->quiet_polls + 1 : 0;
    if (activity == ACTIVITY_UNKNOWN)
        timer_start(&wait->poll, BLIND_WAIT_MS, on_idle, wait);
    else if (wait->quiet_polls == QUIET_POLLS)
        wait->fn(wait->arg, true);
    else if (loop_now_ms() >= wait->deadline_ms)
        wait->fn(wait->arg, false);
    else
        timer_start(&wait->poll, POLL_MS, on_poll, wait);
}

static void on_ping(void *arg, bool answered)
{
    const struct idle_wait *wait = arg;
    wait->fn(wait->arg, answered || loop_now_ms() < wait->deadline_ms);
}

void idle_wait_start(struct idle_wait *wait, xcb_window_t window, int64_t timeout_ms, ping_fn *fn,
                     void *arg)
{
    idle_wait_stop(wait);
    *wait = (struct idle_wait){
        .deadline_ms = loop_now_ms() + timeout_ms, .switches = -1, .fn = fn, .arg = arg};
    if (window == XCB_NONE) {
        timer_start(&wait->poll, 0, on_idle, wait);
    } else if (ping_supported(window)) {
        ping_start(&wait->ping, window, timeout_ms, on_ping, wait);
    } else {
        wait->pid = window_pid(window);
        timer_start(&wait->poll, 0, on_poll, wait);
    }
}

void idle_wait_stop(struct idle_wait *wait)
{
    ping_stop(&wait->ping);
    timer_stop(&wait->poll);
}

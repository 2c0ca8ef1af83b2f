#include "actors/guest/x11/idle.h"

#include <sys/socket.h>
#include <unistd.h>

#include "actors/guest/x11/window.h"
#include "actors/runtime/files/file.h"
#include "proto/text.h"

#define POLL_MS 1
#define QUIET_POLLS 2
#define BLIND_WAIT_MS 100 /* for an app that can be neither pinged nor watched */

#define JAVA_THREADS "AWT-"
#define JAVA_READER "AWT-XAWT"

/* Of the watched threads. `switches` counts the times that they have gone to sleep. */
struct activity {
    bool known, busy;
    int64_t switches;
};

static const char *read_thread_file(pid_t pid, pid_t thread, const char *name, struct buf *out)
{
    AUTO_FREE char *path = xformat("/proc/%d/task/%d/%s", (int)pid, (int)thread, name);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    buf_truncate(out, 0);
    if (fd >= 0)
        fd_read_some(fd, out, 8192);
    return buf_text(out);
}

/* The first thread, except in Java, where that one only waits for the others to end. */
static void choose_threads(struct idle_wait *wait)
{
    AUTO_FREE char *folder = xformat("/proc/%d/task", (int)wait->pid);
    AUTO_WORDS struct words threads = {0};
    AUTO_BUF struct buf file = {0};
    file_list(AT_FDCWD, folder, &threads, NULL);
    wait->threads[wait->thread_count++] = wait->pid;
    for (size_t i = 0; i < threads.count && wait->thread_count < IDLE_THREADS; i++) {
        pid_t thread = (pid_t)strtol(threads.items[i], NULL, 10);
        const char *name = read_thread_file(wait->pid, thread, "comm", &file);
        if (text_starts(name, JAVA_THREADS))
            wait->threads[wait->thread_count++] = thread;
        if (text_starts(name, JAVA_READER))
            wait->java_reader = thread;
    }
}

static struct activity read_activity(const struct idle_wait *wait)
{
    static const char counter[] = "\nvoluntary_ctxt_switches:";
    struct activity activity = {0};
    AUTO_BUF struct buf file = {0};
    for (int i = 0; i < wait->thread_count; i++) {
        const char *status = read_thread_file(wait->pid, wait->threads[i], "status", &file);
        const char *count = strstr(status, counter);
        activity.known |= *status != '\0';
        activity.busy |= *status && !strstr(status, "\nState:\tS");
        activity.switches += count ? strtoll(count + strlen(counter), NULL, 10) : 0;
    }
    /* While it waits for a lock or the garbage collector it sleeps, but not for want of events. */
    if (wait->java_reader &&
        strstr(read_thread_file(wait->pid, wait->java_reader, "wchan", &file), "futex"))
        activity.busy = true;
    return activity;
}

static struct activity read_first_thread(pid_t pid)
{
    return read_activity(&(struct idle_wait){.pid = pid, .threads = {pid}, .thread_count = 1});
}

int64_t idle_count_sleeps(pid_t pid)
{
    struct activity activity = read_first_thread(pid);
    return activity.known && !activity.busy ? activity.switches : -1;
}

bool idle_server_rests(void)
{
    struct ucred server = {0};
    socklen_t size = sizeof(server);
    getsockopt(xcb_get_file_descriptor(x11()), SOL_SOCKET, SO_PEERCRED, &server, &size);
    return !read_first_thread(server.pid).busy;
}

static void on_idle(void *arg)
{
    const struct idle_wait *wait = arg;
    wait->fn(wait->arg, true);
}

void idle_wake_java(xcb_window_t window)
{
    window_send_protocol(window, ATOM_NET_WM_PING, XCB_CURRENT_TIME);
    x11_sync();
}

/* An app also sleeps while it waits for the server, with keys still unread. */
static void on_poll(void *arg)
{
    struct idle_wait *wait = arg;
    struct activity activity = read_activity(wait);
    bool quiet = !activity.busy && activity.switches == wait->switches && idle_server_rests();
    wait->switches = activity.switches;
    wait->quiet_polls = quiet ? wait->quiet_polls + 1 : 0;
    if (wait->quiet_polls == QUIET_POLLS && wait->unwoken) {
        idle_wake_java(wait->unwoken);
        wait->unwoken = XCB_NONE;
        wait->quiet_polls = 0;
    }
    if (!activity.known)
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
        x11_sync();
        choose_threads(wait);
        wait->unwoken = wait->java_reader ? window : XCB_NONE;
        timer_start(&wait->poll, 0, wait->pid == getpid() ? on_idle : on_poll, wait);
    }
}

void idle_wait_stop(struct idle_wait *wait)
{
    ping_stop(&wait->ping);
    timer_stop(&wait->poll);
}

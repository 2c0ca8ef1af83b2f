#include "actors/runtime/loop/loop.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

static struct event_base *base;

static struct {
    sigset_t set;
    int fd;
    struct watch watch;
    struct {
        loop_fn *fn;
        void *arg;
    } handlers[NSIG];
} signals = {.fd = -1};

struct event_base *loop_base(void)
{
    if (base)
        return base;
    signal(SIGPIPE, SIG_IGN);
    struct event_config *config = xcheck(event_config_new());
    /* The default clock ticks every 4 ms, and a cached time shortens a timer set after long work.
     */
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV |
                                      EVENT_BASE_FLAG_PRECISE_TIMER |
                                      EVENT_BASE_FLAG_NO_CACHE_TIME);
    base = xcheck(event_base_new_with_config(config));
    event_config_free(config);
    return base;
}

void loop_run(void)
{
    event_base_loop(loop_base(), EVLOOP_NO_EXIT_ON_EMPTY);
}

void loop_stop(void)
{
    event_base_loopexit(loop_base(), NULL);
}

void loop_turn(void)
{
    event_base_loop(loop_base(), EVLOOP_ONCE);
}

static void on_signal(UNUSED void *arg)
{
    struct signalfd_siginfo info;
    while (read(signals.fd, &info, sizeof(info)) == sizeof(info))
        signals.handlers[info.ssi_signo].fn(signals.handlers[info.ssi_signo].arg);
}

void loop_on_signal(int signal_number, loop_fn *fn, void *arg)
{
    signals.handlers[signal_number].fn = fn;
    signals.handlers[signal_number].arg = arg;
    if (sigismember(&signals.set, signal_number))
        return; /* setting SIG_DFL again would discard a pending SIGCHLD */
    sigaddset(&signals.set, signal_number);
    sigprocmask(SIG_BLOCK, &signals.set, NULL);
    signal(signal_number, SIG_DFL); /* an inherited SIG_IGN for SIGCHLD would lose exit statuses */
    signals.fd = signalfd(signals.fd, &signals.set, SFD_NONBLOCK | SFD_CLOEXEC);
    watch_start(&signals.watch, signals.fd, EV_READ, on_signal, NULL);
}

static int64_t clock_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t loop_now_ms(void)
{
    return clock_us(CLOCK_MONOTONIC) / 1000;
}

int64_t loop_epoch_us(void)
{
    return clock_us(CLOCK_REALTIME);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *arg)
{
    struct timer *timer = arg;
    loop_fn *fn = timer->fn;
    timer->fn = NULL;
    fn(timer->arg);
}

void timer_start(struct timer *timer, int64_t delay_ms, loop_fn *fn, void *arg)
{
    timer_stop(timer);
    timer->fn = fn;
    timer->arg = arg;
    delay_ms = MAX(delay_ms, 0);
    struct timeval delay = {.tv_sec = delay_ms / 1000, .tv_usec = delay_ms % 1000 * 1000};
    event_assign(&timer->event, loop_base(), -1, 0, on_timer, timer);
    event_add(&timer->event, &delay);
}

void timer_stop(struct timer *timer)
{
    if (timer->fn)
        event_del(&timer->event);
    timer->fn = NULL;
}

bool timer_running(const struct timer *timer)
{
    return timer->fn != NULL;
}

static void on_watch(UNUSED evutil_socket_t fd, UNUSED short what, void *arg)
{
    struct watch *watch = arg;
    watch->fn(watch->arg);
}

void watch_start(struct watch *watch, int fd, short what, loop_fn *fn, void *arg)
{
    watch_stop(watch);
    watch->fn = fn;
    watch->arg = arg;
    event_assign(&watch->event, loop_base(), fd, (short)(what | EV_PERSIST), on_watch, watch);
    event_add(&watch->event, NULL);
}

void watch_stop(struct watch *watch)
{
    if (watch->fn)
        event_del(&watch->event);
    watch->fn = NULL;
}

bool watch_running(const struct watch *watch)
{
    return watch->fn != NULL;
}

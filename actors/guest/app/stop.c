#include "actors/guest/app/stop.h"

#include <signal.h>

#include "actors/guest/app/app.h"
#include "actors/guest/app/session.h"
#include "actors/runtime/process/child.h"

static struct {
    struct child_watch *watches;
    size_t count, left;
    int signal_number;
    struct timer grace;
    loop_fn *fn;
    void *arg;
} stop;

static void sweep(void);

static void on_gone(UNUSED void *arg, UNUSED int status)
{
    if (--stop.left == 0)
        sweep();
}

static void on_grace_over(UNUSED void *arg)
{
    stop.signal_number = SIGKILL;
    for (size_t i = 0; i < stop.count; i++)
        child_signal(&stop.watches[i], SIGKILL);
}

/* Runs until it finds nothing, since an app that is ending may start another process. */
static void sweep(void)
{
    AUTO_PROCESSES struct process_list list = {0};
    process_list_read(&list);
    app_choose(&list, true);
    session_choose(&list);
    free(stop.watches);
    stop.watches = xalloc((process_choose_descendants(&list) + 1) * sizeof(*stop.watches));
    stop.count = 0;
    for (size_t i = 0; i < list.count; i++) {
        struct child_watch *watch = &stop.watches[stop.count];
        if (!list.items[i].chosen || !child_watch(watch, list.items[i].pid, on_gone, NULL))
            continue;
        child_signal(watch, stop.signal_number);
        child_signal(watch, SIGCONT);
        stop.count++;
    }
    stop.left = stop.count;
    if (stop.count == 0)
        timer_start(&stop.grace, 0, stop.fn, stop.arg);
}

void stop_app(loop_fn *fn, void *arg)
{
    stop.fn = fn;
    stop.arg = arg;
    stop.signal_number = SIGTERM;
    app_hold_services(true);
    timer_start(&stop.grace, STOP_GRACE_MS, on_grace_over, NULL);
    sweep();
}

#include "actors/guest/driver/work.h"

#include "actors/guest/x11/window.h"
#include "actors/runtime/process/process.h"

#define LONGEST_JOB_MS 60000

static struct {
    pid_t pid;
    int64_t ms;
} last_rest;

pid_t work_focused_app(void)
{
    xcb_window_t window = window_focused(), manager = window_manager();
    pid_t pid = window ? window_pid(window) : 0;
    return manager && pid == window_pid(manager) ? 0 : pid;
}

bool work_goes_on(pid_t app)
{
    if (!app)
        return false;
    AUTO_PROCESSES struct process_list list = {0};
    process_list_read(&list);
    process_choose(&list, app);
    process_choose_descendants(&list);
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].chosen && process_busy(list.items[i].pid))
            return true;
    last_rest.pid = app;
    last_rest.ms = loop_now_ms();
    return false;
}

bool work_is_new(pid_t app)
{
    return app == last_rest.pid && loop_now_ms() - last_rest.ms < LONGEST_JOB_MS;
}

static void on_sample(void *arg)
{
    struct work_wait *wait = arg;
    wait->quiet_samples = work_goes_on(work_focused_app()) ? 0 : wait->quiet_samples + 1;
    if (wait->quiet_samples == WORK_QUIET_SAMPLES || loop_now_ms() >= wait->deadline_ms)
        wait->fn(wait->arg);
    else
        timer_start(&wait->sample, WORK_SAMPLE_MS, on_sample, wait);
}

void work_wait_start(struct work_wait *wait, loop_fn *fn, void *arg)
{
    work_wait_stop(wait);
    *wait =
        (struct work_wait){.deadline_ms = loop_now_ms() + LIMIT_WORK_WAIT_MS, .fn = fn, .arg = arg};
    timer_start(&wait->sample, 0, on_sample, wait);
}

void work_wait_stop(struct work_wait *wait)
{
    timer_stop(&wait->sample);
}

#include "actors/guest/init/pause.h"

#include <sched.h>
#include <signal.h>

#include "proto/text.h"

#define LIMIT_PAUSE_LEASE_MS 10000
#define LIMIT_PAUSE_WAIT_MS 500

/* A process may start another just before it stops. */
#define MOST_ROUNDS 16

static struct {
    const struct program *asker;
    struct buf pids; /* those that we stopped, in order */
    struct timer lease;
} stopped;

/* A process with no parent was put here from outside, as Docker's relays are. */
static bool is_carrels(const struct process *process)
{
    const struct program *program;
    TAILQ_FOREACH (program, &programs, link) {
        if (program->kind == PROGRAM_APP || program->kind == PROGRAM_SERVICE || !program->alive)
            continue;
        if (program->pid == process->pid ||
            (program->pid == process->parent && text_is(process->name, "carrel-record")))
            return true;
    }
    return process->parent == 0;
}

/* Older processes stop first and go on last, so that a shell never sees its job stopped. Only a
 * parent is told when a process has stopped, hence the spin. */
static bool stop_those_running(void)
{
    AUTO_PROCESSES struct process_list list = {0};
    size_t before = stopped.pids.size;
    process_list_read(&list);
    for (const struct process *it = list.items; it < list.items + list.count; it++) {
        bool known = false;
        for (size_t at = 0; at < before && !known; at += sizeof(it->pid))
            known = memcmp(stopped.pids.data + at, &it->pid, sizeof(it->pid)) == 0;
        if (known || it->state == 'T' || is_carrels(it) || kill(it->pid, SIGSTOP) < 0)
            continue;
        buf_add(&stopped.pids, &it->pid, sizeof(it->pid));
        int64_t deadline_ms = loop_now_ms() + LIMIT_PAUSE_WAIT_MS;
        while (process_busy(it->pid) && loop_now_ms() < deadline_ms)
            sched_yield();
    }
    return stopped.pids.size > before;
}

void pause_end_any(void)
{
    pause_end(stopped.asker);
}

static void on_lease_over(UNUSED void *arg)
{
    pause_end_any();
}

bool pause_hold(const struct program *asker)
{
    bool was_held = stopped.asker != NULL;
    for (int round = 0; !was_held && round < MOST_ROUNDS && stop_those_running();)
        round++;
    stopped.asker = was_held ? stopped.asker : asker;
    timer_start(&stopped.lease, LIMIT_PAUSE_LEASE_MS, on_lease_over, NULL);
    return was_held;
}

void pause_end(const struct program *asker)
{
    if (asker != stopped.asker)
        return;
    for (size_t end = stopped.pids.size; end > 0; end -= sizeof(pid_t)) {
        pid_t pid;
        memcpy(&pid, stopped.pids.data + end - sizeof(pid), sizeof(pid));
        kill(pid, SIGCONT);
    }
    buf_free(&stopped.pids);
    timer_stop(&stopped.lease);
    stopped.asker = NULL;
}

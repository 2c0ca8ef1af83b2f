#include "supervisor/fleet/actor.h"

#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/log.h"
#include "actors/runtime/process/child.h"

#define BUSY_TICK_MS 1000
#define IDLE_TICK_MS 10000

/* Counted in ticks, not by the clock, so that a pause of our own kills nobody. */
#define LIMIT_SILENT_TICKS 5
#define LIMIT_WORKING_TICKS 30
#define LIMIT_REPORTS_PER_TICK 256
#define WORK_PER_TICK_MS 5

static void drop_link(struct actor *actor)
{
    timer_stop(&actor->tick);
    mailbox_close(&actor->box);
}

void actor_kill(struct actor *actor, const char *reason)
{
    if (reason && actor->box.wire)
        log_line("%s: killing its actor: %s", actor->name, reason);
    drop_link(actor);
    if (actor->pid > 0)
        kill(actor->pid, SIGKILL);
}

void actor_reaped(struct actor *actor, int status)
{
    if (actor->box.wire)
        log_line("%s: its actor %s", actor->name, child_ending(status).text);
    drop_link(actor);
    actor->pid = 0;
}

static void on_tick(void *arg);

static void wait_for_tick(struct actor *actor)
{
    timer_start(&actor->tick, actor->busy || actor->silent_ticks ? BUSY_TICK_MS : IDLE_TICK_MS,
                on_tick, actor);
}

/* On a crowded host, one large result can keep a sound actor from its pings for seconds. */
static bool has_worked(struct actor *actor)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(actor->pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return false;
    int64_t before_ms = actor->processor_ms;
    actor->processor_ms = used.tv_sec * 1000 + used.tv_nsec / 1000000;
    return actor->processor_ms - before_ms >= WORK_PER_TICK_MS;
}

static void on_tick(void *arg)
{
    struct actor *actor = arg;
    if (actor->silent_ticks >= (has_worked(actor) ? LIMIT_WORKING_TICKS : LIMIT_SILENT_TICKS)) {
        actor_kill(actor, "it does not answer");
        return;
    }
    if (actor->silent_ticks++ == 0)
        mailbox_tell(&actor->box, MSG_PING, 0, NULL);
    actor->reports = 0;
    wait_for_tick(actor);
}

void actor_set_busy(struct actor *actor, bool busy)
{
    bool hurry = busy && !actor->busy && !actor->silent_ticks;
    actor->busy = busy;
    if (hurry && actor->box.wire)
        wait_for_tick(actor);
}

/* Answers cannot flood, since each needs a call. One shows that the actor lives, though its status
 * may be a thousand answers behind. */
static bool count_message(struct actor *actor, const struct msg *msg, struct error *err)
{
    if (msg->type == MSG_ANSWER) {
        actor->silent_ticks = MIN(actor->silent_ticks, 1);
        actor->reports = 0;
        return true;
    }
    if (msg->type == MSG_STATUS)
        actor->silent_ticks = 0;
    return ++actor->reports <= LIMIT_REPORTS_PER_TICK ||
           error_set(err, ERROR_FAILED, "it floods its link");
}

static void on_message(void *arg, struct msg *msg, const struct error *fault)
{
    struct actor *actor = arg;
    struct error err;
    if (!msg)
        actor_kill(actor, fault->text);
    else if (!count_message(actor, msg, &err) || !actor->fn(actor->arg, msg, &err))
        actor_kill(actor, err.text);
}

bool actor_spawn(struct actor *actor, struct folder *folder, struct error *err)
{
    /* A fresh socket each time: nng would give a new peer what was queued for the old one. */
    AUTO_FREE char *link = xformat("link-%d", actor->generation++);
    actor->box = (struct mailbox){on_message, actor, memfd_create("calls", MFD_CLOEXEC),
                                  memfd_create("answers", MFD_CLOEXEC)};
    if (!mailbox_open(&actor->box, folder->path, link, true, err))
        return false;
    AUTO_FREE char *program = places_program("carrel-actor");
    struct child_spec spec = {
        .argv = (const char *[]){program, folder->path, link, NULL},
        .env = actor->env,
        .fd_count = folder->for_actor[ACTOR_FD_SPAWN_IN] < 0 ? ACTOR_FD_SPAWN_IN : ACTOR_FD_COUNT,
        .new_session = true,
        .death_signal = SIGCONT, /* it has work to do when we die */
    };
    memcpy(spec.fds, folder->for_actor, sizeof(folder->for_actor));
    spec.fds[STDERR_FILENO] = STDERR_FILENO;
    spec.fds[ACTOR_FD_CALLS] = actor->box.sending_fd;
    spec.fds[ACTOR_FD_ANSWERS] = actor->box.receiving_fd;
    pid_t pid = child_spawn(&spec, err);
    if (pid < 0) {
        drop_link(actor);
        return false;
    }
    folder_hand_over(folder);
    actor->pid = pid;
    actor->silent_ticks = 0;
    actor->reports = 0;
    wait_for_tick(actor);
    return true;
}

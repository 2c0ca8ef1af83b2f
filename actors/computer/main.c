/* carrel-actor: looks after one computer, from its start or from where the last actor left it. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "actors/computer/action_log.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "actors/computer/queue.h"
#include "actors/computer/secrets.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/loop/log.h"
#include "actors/runtime/loop/loop.h"
#include "proto/calls.h"

#define EXIT_USAGE 2

/* With no supervisor left to notice a hang, an alarm ends the actor. */
#define LIMIT_ORPHAN_S 600

static pid_t supervisor;
static struct watch supervisor_watch;

static void on_continue_signal(UNUSED int number)
{
    if (getppid() != supervisor)
        alarm(LIMIT_ORPHAN_S);
}

static void on_supervisor_gone(UNUSED void *arg)
{
    watch_stop(&supervisor_watch);
    queue_orphan();
}

int main(int argc, char **argv)
{
    log_name("carrel-actor");
    if (argc != 3 || fcntl(ACTOR_FD_SERVER, F_GETFD) < 0) {
        log_line("only carrel runs this program");
        return EXIT_USAGE;
    }
    bool first = fcntl(ACTOR_FD_SPAWN_IN, F_GETFD) >= 0;
    memory_tune(MSG_WORKING_BYTES);
    supervisor = getppid();
    sigaction(SIGCONT,
              &(struct sigaction){.sa_handler = on_continue_signal, .sa_flags = SA_RESTART}, NULL);
    watch_start(&supervisor_watch, ACTOR_FD_SERVER, EV_READ, on_supervisor_gone, NULL);

    struct error err;
    if (!journal_open(argv[1], &err)) {
        log_line("%s", err.text);
        return EXIT_FAILURE;
    }
    secrets_recall();
    action_log_open();
    if (!uplink_open(argv[2], queue_receive, &err)) {
        if (!uplink_supervisor_is_gone()) {
            log_line("%s", err.text);
            return EXIT_FAILURE;
        }
        queue_orphan();
    }
    helper_open(first, queue_lose);
    queue_serve(first);

    /* Not exit(): nng's threads are still running, and closing its sockets can hang. */
    _exit(EXIT_SUCCESS);
}

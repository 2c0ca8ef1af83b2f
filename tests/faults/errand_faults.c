/* The mishaps that befall errands, on the local provider and on Docker. */
#include <signal.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/process/process.h"
#include "proto/calls.h"
#include "proto/ops/op.h"
#include "proto/text.h"
#include "tests/faults/command.h"
#include "tests/faults/disk.h"
#include "tests/faults/edition.h"
#include "tests/faults/errand.h"
#include "tests/faults/patience.h"
#include "tests/faults/processes.h"

#define ON(chore) (1U << CHORE_##chore)
#define ON_COPY (ON(COPY_IN) | ON(COPY_OUT))
#define ON_TRANSFER (ON(SAVE) | ON_COPY)
#define ON_FILES (ON_TRANSFER | ON(RESET))
#define ON_FORKS (ON(SNAPSHOT) | ON(RESTORE))
#define ON_ANY (ON_FILES | ON(RECORD))

#define RELAY_COMMAND "docker exec .* relay$"

static pid_t driver(const struct errand *errand)
{
    return errand_find(errand, "carrel-guest driver$");
}

static pid_t app_server(const struct errand *errand)
{
    return errand_find(errand, "carrel-guest app ");
}

static pid_t recorder(const struct errand *errand)
{
    return errand_find(errand, RECORDER_COMMAND);
}

static pid_t init(const struct errand *errand)
{
    return errand->init;
}

static pid_t actor(const struct errand *errand)
{
    return errand->cue->actor;
}

static pid_t supervisor(UNUSED const struct errand *errand)
{
    return server.pid;
}

static pid_t docker_cli(const struct errand *errand)
{
    return processes_find(errand->cue->helper, "docker run ");
}

static void await_death(pid_t pid)
{
    AWAIT_BRISKLY(!process_read(pid, &(struct process){0}));
}

static bool kill_it(struct errand *errand)
{
    bool killed = processes_signal(errand->target, SIGKILL);
    await_death(errand->target);
    return killed;
}

static bool stop_it(struct errand *errand)
{
    return processes_signal(errand->target, SIGSTOP);
}

static void continue_it(struct errand *errand)
{
    if (errand->target != server.pid)
        rig_ask_witness();
    processes_signal(errand->target, SIGCONT);
}

static bool kill_transfer(struct errand *errand)
{
    errand->target = errand_find_transfer(errand);
    return kill_it(errand);
}

static bool stop_transfer(struct errand *errand)
{
    errand->target = errand_find_transfer(errand);
    return stop_it(errand);
}

static pid_t find_below_helper(const struct errand *errand, const char *pattern)
{
    return processes_find(errand->cue->helper, pattern);
}

static bool kill_criu(struct errand *errand)
{
    errand->target = find_below_helper(errand, "^[^ ]*/ld-linux.*" CRIU_COMMAND);
    return kill_it(errand);
}

static bool stop_criu(struct errand *errand)
{
    errand->target = find_below_helper(errand, "^[^ ]*/ld-linux.*" CRIU_COMMAND);
    return stop_it(errand);
}

static bool kill_freezer(struct errand *errand)
{
    AWAIT_BRISKLY(errand->call->answered || (errand->target = find_below_helper(
                                                 errand, "^[^ ]*/carrel-freezer( restore|$)")));
    return kill_it(errand);
}

static bool kill_server(struct errand *errand)
{
    kill_it(errand);
    rig_await_end();
    server_write_off();
    return true;
}

static bool cancel(struct errand *errand)
{
    server_cancel(errand->call);
    return true;
}

/* The driver then finds, in one go, what was sent before the cancel and after it. */
static bool stop_and_cancel(struct errand *errand)
{
    return stop_it(errand) && cancel(errand);
}

static bool close_computer(struct errand *errand)
{
    errand->close = errand_call(errand, op_close.name, json_object());
    return true;
}

static bool has_begun(const char *work)
{
    AUTO_FREE char *path = xformat("%s/z/099", work);
    AUTO_BUF struct buf text = {0};
    file_read(AT_FDCWD, path, MIB, &text, NULL);
    return strtol(buf_text(&text), NULL, 10) >= FIRST_RUNNING_EDITION;
}

/* It rewrites the source, wherever that is. */
static bool start_scribe(struct errand *errand, const char *mode)
{
    AUTO_FREE char *work = errand->chore == CHORE_COPY_IN ? rig_path(RIG_HOST "/" WORK)
                                                          : xformat("%s/" WORK, errand->home);
    if (errand->chore == CHORE_COPY_IN)
        errand->target = child_spawn(
            &(struct child_spec){.argv = (const char *[]){"perl", SCRIBE, mode, work, NULL}}, NULL);
    else
        errand_command(errand, json_pack("[ssss]", "sh", "-c",
                                         "perl scribe.pl $0 " WORK " >/dev/null 2>&1 &", mode));
    if (!AWAIT(has_begun(work)))
        rig_fail("the harness cannot have %s rewritten", work);
    if (errand->chore != CHORE_COPY_IN)
        errand->target = errand_find(errand, "scribe.pl (in-place|by-rename)");
    return true;
}

static bool rewrite_in_place(struct errand *errand)
{
    return start_scribe(errand, "in-place");
}

static bool rewrite_by_rename(struct errand *errand)
{
    return start_scribe(errand, "by-rename");
}

static void end_scribe(struct errand *errand)
{
    if (!kill_it(errand))
        rig_fail("the program that was rewriting the files has died");
    AUTO_FREE char *unfinished = xformat("%s/unfinished", errand->home);
    unlink(unfinished);
}

static bool fill_host(struct errand *errand)
{
    AUTO_FREE char *folder = rig_path(errand->chore == CHORE_RECORD ? RIG_STATE : RIG_HOST);
    errand->ballast[0] = disk_fill(folder);
    return true;
}

static bool fill_computer(struct errand *errand)
{
    errand->ballast[0] = disk_fill(errand->home);
    errand->ballast[1] = disk_fill(errand->tmp);
    return true;
}

static void make_room(struct errand *errand)
{
    fd_close(&errand->ballast[0]);
    fd_close(&errand->ballast[1]);
}

static bool wipe_home(struct errand *errand)
{
    errand_command(errand, json_pack("[sss]", "sh", "-c", "rm -rf ~/.[a-z]*"));
    return true;
}

static bool kill_relays(struct errand *errand)
{
    return processes_signal_all(errand->cue->helper, RELAY_COMMAND, SIGKILL);
}

static bool stop_relays(struct errand *errand)
{
    return processes_signal_all(errand->cue->helper, RELAY_COMMAND, SIGSTOP);
}

static void continue_relays(struct errand *errand)
{
    rig_ask_witness();
    processes_signal_all(errand->cue->helper, RELAY_COMMAND, SIGCONT);
}

static bool kill_container(struct errand *errand)
{
    free(COMMAND("docker", "kill", errand->container));
    return true;
}

/* Each child of a stopped helper, but for `docker run`, ends or has its relay. */
static bool is_calm(const struct errand *errand)
{
    pid_t helper = errand->cue->helper;
    struct process process;
    if (!process_read(helper, &process) || process.state != 'T')
        return false;
    AUTO_FREE char *relays =
        COMMAND("sh", "-c", "docker top $0 | grep -c ' relay$' || true", errand->container);
    return processes_count(helper, ".") == strtoul(relays, NULL, 10) + 1;
}

/* A pause that catches `docker exec` half way can deadlock the whole engine. */
static bool pause_container(struct errand *errand)
{
    processes_signal(errand->cue->helper, SIGSTOP);
    if (!AWAIT(is_calm(errand)))
        rig_fail("the relays of container %s never came to rest", errand->container);
    free(COMMAND("docker", "pause", errand->container));
    processes_signal(errand->cue->helper, SIGCONT);
    return true;
}

static void unpause_container(struct errand *errand)
{
    rig_ask_witness();
    free(COMMAND("docker", "unpause", errand->container));
}

static bool pause_and_close(struct errand *errand)
{
    return pause_container(errand) && close_computer(errand);
}

#define SLOW_ON_DOCKER (MISHAP_DOCKER | MISHAP_SLOW)

static const struct mishap mishaps[] = {
    {"stop-actor", ON_ANY, FATE_KEPT, actor, stop_it},
    {"kill-actor", ON_ANY, FATE_KEPT, actor, kill_it},
    {"kill-driver", ON_ANY, FATE_KEPT, driver, kill_it},
    {"kill-driver-in-pause", ON(SAVE), FATE_KEPT, driver, kill_it, NULL, MISHAP_IN_PAUSE},
    {"kill-actor-in-pause", ON(SAVE), FATE_KEPT, actor, kill_it, NULL, MISHAP_IN_PAUSE},
    {"stop-driver", ON_ANY, FATE_UNHARMED, driver, stop_it, continue_it},
    {"kill-app-server", ON(SAVE) | ON(RESET), FATE_KEPT, app_server, kill_it},
    {"stop-app-server", ON(SAVE) | ON(RESET), FATE_UNHARMED, app_server, stop_it, continue_it},
    {"kill-init", ON_ANY, FATE_LOST, init, kill_it},
    {"stop-init", ON_ANY, FATE_UNHARMED, init, stop_it, continue_it},
    {"kill-transfer", ON_TRANSFER, FATE_KEPT, NULL, kill_transfer},
    {"stop-transfer", ON_TRANSFER, FATE_UNHARMED, NULL, stop_transfer, continue_it},
    {"kill-recorder", ON(RECORD), FATE_KEPT, recorder, kill_it},
    {"stop-recorder", ON(RECORD), FATE_UNHARMED, recorder, stop_it, continue_it},
    {"kill-server", ON_ANY, FATE_LOST, supervisor, kill_server},
    {"stop-server", ON_ANY, FATE_UNHARMED, supervisor, stop_it, continue_it},
    {"cancel", ON_FILES, FATE_KEPT, NULL, cancel},
    {"stop-driver-and-cancel", ON_FILES, FATE_KEPT, driver, stop_and_cancel, continue_it},
    {"close", ON_ANY, FATE_LOST, NULL, close_computer},
    {"rewrite-in-place", ON(SAVE), FATE_UNHARMED, NULL, rewrite_in_place, end_scribe, MISHAP_AHEAD},
    {"rewrite-by-rename", ON(SAVE), FATE_UNHARMED, NULL, rewrite_by_rename, end_scribe,
     MISHAP_AHEAD},
    {"rewrite-in-place", ON_COPY, FATE_KEPT, NULL, rewrite_in_place, end_scribe, MISHAP_AHEAD},
    {"rewrite-by-rename", ON_COPY, FATE_KEPT, NULL, rewrite_by_rename, end_scribe, MISHAP_AHEAD},
    {"full-host", ON(SAVE) | ON(COPY_OUT), FATE_KEPT, NULL, fill_host, make_room, MISHAP_SLOW},
    {"full-host", ON(RECORD), FATE_KEPT, NULL, fill_host, make_room, MISHAP_AHEAD},
    {"full-computer", ON_FILES, FATE_KEPT, NULL, fill_computer, make_room, MISHAP_SLOW},
    {"full-computer", ON(RECORD), FATE_KEPT, NULL, fill_computer, make_room, MISHAP_NO_VIDEO},
    {"wipe-home", ON(RECORD), FATE_UNHARMED, NULL, wipe_home, NULL, MISHAP_AHEAD},
    {"kill-criu", ON_FORKS, FATE_KEPT, NULL, kill_criu},
    {"stop-criu", ON_FORKS, FATE_UNHARMED, NULL, stop_criu, continue_it},
    {"hang-criu", ON_FORKS, FATE_KEPT, NULL, stop_criu},
    {"kill-freezer", ON_FORKS, FATE_KEPT, NULL, kill_freezer},
    {"kill-actor", ON_FORKS, FATE_KEPT, actor, kill_it},
    {"kill-init", ON(SNAPSHOT), FATE_LOST, init, kill_it},
    {"kill-server", ON_FORKS, FATE_LOST, supervisor, kill_server},
    {"cancel", ON_FORKS, FATE_KEPT, NULL, cancel},
    {"close", ON_FORKS, FATE_LOST, NULL, close_computer},
    {"kill-cli", ON_ANY, FATE_LOST, docker_cli, kill_it, NULL, MISHAP_DOCKER},
    {"stop-cli", ON_ANY, FATE_UNHARMED, docker_cli, stop_it, continue_it, MISHAP_DOCKER},
    {"kill-relays", ON_ANY, FATE_KEPT, NULL, kill_relays, NULL, SLOW_ON_DOCKER},
    {"stop-relays", ON_ANY, FATE_UNHARMED, NULL, stop_relays, continue_relays, SLOW_ON_DOCKER},
    {"kill-container", ON_ANY, FATE_LOST, NULL, kill_container, NULL, SLOW_ON_DOCKER},
    {"pause-container", ON_ANY, FATE_UNHARMED, NULL, pause_container, unpause_container,
     SLOW_ON_DOCKER},
    {"pause-and-close", ON_FILES, FATE_LOST, NULL, pause_and_close, NULL, SLOW_ON_DOCKER},
};

static void enlist(const struct errand_kind *kind)
{
    static const char *const chores[CHORE_COUNT] = {"save",   "copy-in",  "copy-out", "reset",
                                                    "record", "snapshot", "restore"};
    struct fault fault = {kind->mishap->name, IN(ACTING), kind->mishap->fate,
                          TRAIT_REAL | TRAIT_ERRAND, .detail = kind};
    fault.traits |= ON_FORKS & 1U << kind->chore ? TRAIT_FORKS : 0;
    if (!(kind->mishap->traits & MISHAP_DOCKER))
        catalogue_add(chores[kind->chore], &fault, 1);
    if (fault.traits & TRAIT_FORKS)
        return;
    AUTO_FREE char *family = xformat("docker/%s", chores[kind->chore]);
    fault.traits |= TRAIT_DOCKER;
    catalogue_add(family, &fault, 1);
}

void errand_faults_enlist(void)
{
    static struct errand_kind kinds[COUNT_OF(mishaps)][CHORE_COUNT];
    for (size_t i = 0; i < COUNT_OF(mishaps); i++) {
        for (enum chore_id chore = 0; chore < CHORE_COUNT; chore++) {
            kinds[i][chore] = (struct errand_kind){chore, &mishaps[i]};
            if (mishaps[i].chores & 1U << chore)
                enlist(&kinds[i][chore]);
        }
    }
}

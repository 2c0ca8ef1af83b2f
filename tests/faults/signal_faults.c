/* Killing and stopping each kind of process. */
#include <signal.h>

#include "tests/faults/patience.h"
#include "tests/faults/processes.h"
#include "tests/faults/trial.h"

#define IN_LIFE (IN(BOOTING) | IN_USE | IN(CLOSING))

/* Longer than the supervisor's patience with an actor, which a pause of its own must not use up. */
#define SERVER_PAUSE_MS 6500

/* A process of a real computer. */
struct part {
    const char *name;
    const char *command; /* a pattern; NULL for the helper */
    enum fate if_killed;
};

static bool kill_actor(struct trial *trial)
{
    return processes_signal(trial->cue->actor, SIGKILL);
}

static bool stop_actor(struct trial *trial)
{
    return processes_signal(trial->cue->actor, SIGSTOP);
}

/* The second dies as it takes over. */
static bool kill_two_actors(struct trial *trial)
{
    int actors = trial->cue->actors;
    if (!kill_actor(trial))
        return false;
    AWAIT(trial->cue->actors > actors || (trial->close && trial->close->answered));
    AWAIT_WITHIN(dice_between(&trial->dice, 0, 100), false);
    kill_actor(trial);
    return true;
}

static bool is_starting(const struct trial *trial)
{
    return !trial->start->answered && !server.ended;
}

/* In a start, as soon as it exists. */
static pid_t find_part(const struct trial *trial)
{
    const struct part *part = trial->fault->detail;
    pid_t pid = trial->target;
    if (pid)
        return pid;
    if (!part || !part->command)
        return trial->cue->helper;
    AWAIT_WITHIN(BUILD_PATIENCE_MS,
                 (pid = processes_find(trial->cue->helper, part->command)) || !is_starting(trial));
    return pid;
}

static bool kill_part(struct trial *trial)
{
    return processes_signal(find_part(trial), SIGKILL);
}

static bool kill_actor_and_helper(struct trial *trial)
{
    return kill_actor(trial) && kill_part(trial);
}

/* It is either continued soon, or closed as it is. */
static bool stop_part(struct trial *trial)
{
    pid_t pid = find_part(trial);
    if (!processes_signal(pid, SIGSTOP))
        return false;
    if (dice_below(&trial->dice, 2))
        trial->frozen = pid;
    else
        trial_abandon(trial);
    return true;
}

static bool pause_server(struct trial *trial)
{
    processes_signal(server.pid, SIGSTOP);
    AWAIT_WITHIN(dice_below(&trial->dice, 4) ? 300 : SERVER_PAUSE_MS, false);
    return processes_signal(server.pid, SIGCONT);
}

static bool end_server(struct trial *trial, int signal_number)
{
    server_sync();
    trial->abandoned = true;
    processes_signal(server.pid, signal_number);
    trial->cue->gate = PHASE_NONE;
    rig_await_end();
    if (signal_number == SIGKILL)
        server_write_off();
    else if (server.status != 0)
        rig_fail("the server has not ended well");
    return true;
}

static bool terminate_server(struct trial *trial)
{
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP};
    return end_server(trial, DICE_PICK(&trial->dice, signals));
}

/* At the end of a close the actor has gone already, so the folder falls to the next server. */
static bool kill_server(struct trial *trial)
{
    bool has_actor = end_server(trial, SIGKILL) && processes_signal(trial->cue->actor, 0);
    if (!has_actor && trial->phase == PHASE_CLOSING)
        rig_open();
    return true;
}

/* Nobody is left to clear up but the next server. */
static bool kill_everything(struct trial *trial)
{
    processes_signal(server.pid, SIGSTOP);
    kill_actor_and_helper(trial);
    trial->abandoned = true;
    processes_signal(server.pid, SIGKILL);
    rig_await_end();
    server_write_off();
    rig_open();
    return true;
}

static void enlist_real(const char *family, struct fault fault, unsigned traits)
{
    AUTO_FREE char *name = xformat("%s/%s", traits & TRAIT_DOCKER ? "docker" : "real", family);
    fault.phases = IN_LIFE;
    fault.traits |= TRAIT_REAL | traits;
    catalogue_add(name, &fault, 1);
}

static void enlist_parts(const struct part *parts, size_t count, unsigned traits)
{
    static const struct fault outer[] = {
        {"actor", 0, FATE_KEPT, TRAIT_NEW_ACTOR, "SIGKILL", kill_actor},
        {"server", 0, FATE_OPEN, 0, NULL, kill_server},
        {"everything", 0, FATE_OPEN, 0, NULL, kill_everything},
    };
    for (const struct part *part = parts; part < parts + count; part++) {
        struct fault fault = {part->name, .fate = part->if_killed, .strike = kill_part,
                              .aim = find_part, .detail = part};
        enlist_real("kill", fault, traits);
        fault.fate = FATE_UNHARMED;
        fault.strike = stop_part;
        enlist_real("stop", fault, traits);
    }
    for (size_t i = 0; i < COUNT_OF(outer); i++)
        enlist_real("kill", outer[i], traits);
}

void signal_faults_enlist(void)
{
    static const struct part local[] = {
        {"helper", NULL, FATE_LOST},
        {"init", "carrel-guest init$", FATE_LOST},
        {"x-server", "^(/usr/bin/)?Xvfb ", FATE_LOST},
        {"driver", "carrel-guest driver$", FATE_SHAKEN},
        {"app-server", "carrel-guest app ", FATE_SHAKEN},
        {"window-manager", "^(/usr/bin/)?icewm$", FATE_SHAKEN},
        {"bus", "^(/usr/bin/)?dbus-daemon --session", FATE_SHAKEN},
    };
    static const struct part docker[] = {
        {"helper", NULL, FATE_LOST},
        {"cli", "docker run ", FATE_LOST},
    };
    static const struct fault stops[] = {
        {"server", IN_ANY, FATE_UNHARMED, 0, NULL, pause_server},
        {"helper", IN_ANY, FATE_UNHARMED, 0, NULL, stop_part},
        {"actor", IN_ANY, FATE_KEPT, TRAIT_NEW_ACTOR, "it was stopped", stop_actor},
    };
    static const struct fault kills[] = {
        {"actor", IN_ANY, FATE_KEPT, TRAIT_NEW_ACTOR, "SIGKILL", kill_actor},
        {"two-actors", IN_START | IN(IDLE) | IN(CLOSING), FATE_KEPT, TRAIT_NEW_ACTOR, "SIGKILL",
         kill_two_actors},
        {"helper", IN_ANY, FATE_LOST, 0, NULL, kill_part},
        {"actor-and-helper", IN_ANY, FATE_LOST, TRAIT_NEW_ACTOR, "SIGKILL", kill_actor_and_helper},
        {"server", IN_ANY, FATE_OPEN, 0, NULL, kill_server},
        {"server-politely", IN_ANY, FATE_UNHARMED, 0, NULL, terminate_server},
        {"everything", IN_ANY, FATE_OPEN, 0, NULL, kill_everything},
    };
    enlist_parts(local, COUNT_OF(local), 0);
    enlist_parts(docker, COUNT_OF(docker), TRAIT_DOCKER);
    catalogue_add("stop", stops, COUNT_OF(stops));
    catalogue_add("kill", kills, COUNT_OF(kills));
}

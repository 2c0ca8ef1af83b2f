#include "tests/faults/errand.h"

#include <signal.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/calls.h"
#include "proto/computer.h"
#include "proto/ops/op.h"
#include "proto/text.h"
#include "tests/faults/command.h"
#include "tests/faults/container.h"
#include "tests/faults/judge.h"
#include "tests/faults/patience.h"
#include "tests/faults/processes.h"

#define MOST_TRIES 4
#define LONGEST_MISHAP_MS 600

static bool on_docker(const struct errand *errand)
{
    return errand->fault->traits & TRAIT_DOCKER;
}

struct request *errand_call(const struct errand *errand, const char *tool, json_t *arguments)
{
    json_object_set_new(arguments, "computer_id", json_string(cue_computer_id(errand->cue)));
    return server_call(tool, arguments);
}

void errand_await(const struct request *request)
{
    if (!AWAIT(request->answered || request->cancelled))
        rig_fail("request %lld (%s) gets no reply", (long long)request->id, request->tool);
}

/* A call may still meet the last of a mishap, such as a stream that has died. */
void errand_command(const struct errand *errand, json_t *argv)
{
    json_auto_t *words = argv;
    const struct request *run = NULL;
    for (int tries = 0; tries < MOST_TRIES && !(run && run->result); tries++)
        errand_await(run = errand_call(errand, TOOL_RUN, json_pack("{sO}", "argv", words)));
    if (json_get_int(run->result, "exit_code", -1) != 0)
        rig_fail("%s fails: %s", json_show(words),
                 json_show(run->result ? run->result : run->error));
}

pid_t errand_find(const struct errand *errand, const char *pattern)
{
    return processes_find(errand->init, pattern);
}

pid_t errand_find_transfer(const struct errand *errand)
{
    return processes_find_child(errand->cue->actor, "carrel-transfer");
}

void errand_aim(struct errand *errand)
{
    errand->target = errand->mishap->aim ? errand->mishap->aim(errand) : 0;
}

void errand_strike(struct errand *errand)
{
    pid_t frozen = errand->mishap->traits & MISHAP_SLOW ? errand_find_transfer(errand) : 0;
    processes_signal(frozen, SIGSTOP);
    errand->struck = errand->mishap->strike(errand);
    processes_signal(frozen, SIGCONT);
}

void errand_mend(struct errand *errand)
{
    if (!errand->struck || !errand->mishap->mend)
        return;
    AWAIT_WITHIN(dice_between(&errand->dice, 50, LONGEST_MISHAP_MS), false);
    errand->mishap->mend(errand);
}

bool errand_survives(const struct errand *errand)
{
    return !errand->struck || errand->mishap->fate < FATE_LOST;
}

/* Its one app needs no package, so that no image is built for it. */
static char *write_bundle(void)
{
    static const char task[] =
        "[{\"id\": \"env\", \"type\": \"deploy_env\", \"env_id\": \"desk\"}]";
    char *bundle = rig_path("bundle");
    if (file_exists(AT_FDCWD, bundle))
        return bundle;
    json_auto_t *app = json_pack("{s{s[sss]}s[s]}", "launch", "command", "perl",
                                 COMPUTER_HOME "/scribe.pl", "app", "paths", DESK);
    AUTO_FREE char *seed = xformat("%s/envs/desk/seed", bundle);
    AUTO_FREE char *tasks = xformat("%s/tasks", bundle);
    AUTO_FREE char *work = xformat("%s/" WORK, seed);
    AUTO_FREE char *edition = xformat("%d", SEED_EDITION);
    free(COMMAND("mkdir", "-p", seed, tasks));
    free(COMMAND("cp", SCRIBE, seed));
    free(COMMAND("perl", SCRIBE, "once", work, edition));
    AUTO_FD int fd = open(bundle, O_RDONLY | O_CLOEXEC);
    file_write(fd, "tasks/smoke.json", task, strlen(task), 0644, NULL);
    file_write_json(fd, "envs/desk/app.json", app, NULL);
    return bundle;
}

static pid_t find_init(struct errand *errand)
{
    if (!on_docker(errand))
        return processes_find(errand->cue->helper, "carrel-guest init$");
    errand->container = container_find(errand->sandbox_id);
    AUTO_FREE char *pid =
        COMMAND("docker", "inspect", "--format={{.State.Pid}}", errand->container);
    processes_adopt((pid_t)strtol(pid, NULL, 10));
    return (pid_t)strtol(pid, NULL, 10);
}

static void start(struct errand *errand)
{
    AUTO_FREE char *bundle = write_bundle();
    const struct request *request = server_call(
        op_start.name,
        json_pack("{sssbs{ssss}}", "provider", on_docker(errand) ? "docker" : "local", "record",
                  errand->chore == CHORE_RECORD, "source", "kind", "bundle", "path", bundle));
    if (!AWAIT_WITHIN(BUILD_PATIENCE_MS, request->answered) || !request->result)
        rig_fail("the start failed: %s", json_get_text(request->error, "message", "no reply"));
    errand->sandbox_id = xstrdup(json_get_text(request->result, "sandbox_id", ""));
    errand->init = find_init(errand);
    pid_t x_server = errand_find(errand, "^(/usr/bin/)?Xvfb ");
    if (!x_server || !AWAIT(errand_find(errand, APP_COMMAND)))
        rig_fail("the computer's processes cannot be seen from here");
    errand->home = xformat("/proc/%d/root" COMPUTER_HOME, x_server);
    errand->tmp = xformat("/proc/%d/root/tmp", x_server);
}

void errand_close(struct errand *errand)
{
    if (!server.ended && !errand->close)
        errand->close = errand_call(errand, op_close.name, json_object());
    if (errand->close)
        errand_await(errand->close);
    if (errand->close && errand->close->error)
        rig_fail("the close failed: %s", json_get_text(errand->close->error, "message", ""));
    rig_ask_witness();
    if (errand->fault->traits & TRAIT_FORKS)
        rig_end_server(); /* with which its shelf ends */
    rig_await_nothing_left();
    if (on_docker(errand))
        container_await_gone(errand->sandbox_id);
    processes_adopt(0);
}

bool errand_run(size_t fault_index, struct dice dice)
{
    const struct fault *fault = catalogue_at(fault_index);
    const struct errand_kind *kind = fault->detail;
    struct errand errand = {fault, kind->chore, kind->mishap, dice, .ballast = {-1, -1}};
    rig_open();
    errand.cue = rig_offer_cue();
    errand.cue->fault = (int)fault_index;
    start(&errand);
    if (errand.chore == CHORE_RECORD)
        errand_record(&errand);
    else if (errand.chore > CHORE_RECORD)
        errand_fork(&errand);
    else
        errand_move_files(&errand);
    judge_log(errand.cue);

    cue_close(errand.cue);
    server_forget();
    free(errand.sandbox_id);
    free(errand.container);
    free(errand.home);
    free(errand.tmp);
    return errand.struck;
}

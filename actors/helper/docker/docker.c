#include "actors/helper/docker/docker.h"

#include <signal.h>

#include "actors/helper/docker/assembly.h"
#include "actors/helper/docker/damage.h"
#include "actors/helper/docker/dialect.h"
#include "actors/helper/docker/engine.h"
#include "actors/helper/docker/leftovers.h"
#include "actors/helper/docker/relay.h"
#include "actors/helper/docker/repository.h"
#include "actors/helper/greeting.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/local/caps.h"
#include "actors/helper/progress.h"
#include "actors/runtime/files/file.h"
#include "proto/computer.h"
#include "proto/settings.h"
#include "proto/text.h"

#define NETWORK_VARIABLE "CARREL_DOCKER_NETWORK"
#define TEARDOWN_S 20

/* A computer that dies by itself so soon may have a damaged image. */
#define INFANCY_MS 30000

/* What the kernel says when a confined engine, such as Docker's snap, may not start a program that
 * has no-new-privileges. */
#define EXEC_REFUSED "operation not permitted"

static struct {
    int hold_fd; /* on the repository, until a container shows that its image is in use */
    struct words images, options;
    char sandbox_id[sizeof(((struct plan *)NULL)->sandbox_id)];
    int64_t began_ms; /* 0 unless it has run */
    struct container container;
} computer = {.hold_fd = -1};

static bool prepare(const struct plan *plan, struct error *err)
{
    if (plan_has_root(plan))
        return error_set(err, ERROR_UNAVAILABLE,
                         "The docker provider gives no root, which would be the engine's own. Use "
                         "the local provider, or start with root: false.");
    json_auto_t *address = engine_address();
    if (!engine_choose(address, err) ||
        !provider_record(
            &docker_provider, plan,
            JSON_OBJECT({"engine", json_incref(address)}, {"teardown_s", json_integer(TEARDOWN_S)}),
            err))
        return false;
    computer.hold_fd = dialect_learn(err) ? repository_hold(err) : -1;
    return computer.hold_fd >= 0 && assembly_get(plan, &computer.container, &computer.images, err);
}

/* Docker's own networks reach the host and its neighbours, which `outbound` promises not to. */
static bool add_network(const struct plan *plan, struct words *options, struct error *err)
{
    const char *network = plan->outbound ? setting_text(CARREL_DOCKER_NETWORK) : "none";
    if (!network)
        return error_set(err, ERROR_UNAVAILABLE,
                         "The docker provider cannot keep an outbound network away from the host "
                         "and from private addresses. Use the local provider, or "
                         "set " NETWORK_VARIABLE " to a Docker network that you accept for this.");
    words_format(options, "--network=%s", network);
    return true;
}

static void add_caps(const struct caps *caps, struct words *options)
{
    static const struct {
        const char *path, *mode;
    } writable[] = {
        {COMPUTER_HOME, "755"}, {"/run", "755"}, {"/tmp", "1777"}, {"/dev/shm", "1777"}};
    for (size_t i = 0; i < COUNT_OF(writable); i++)
        dialect_add_tmpfs(options, writable[i].path, writable[i].mode, caps->disk_mib);
    /* Podman would put one with no cap here, and this is a link to /tmp. */
    if (dialect()->podman_engine)
        dialect_add_tmpfs(options, "/var/tmp", "1777", caps->disk_mib);
    words_format(options, "--memory=%lldm", (long long)caps->memory_mib);
    words_format(options, "--memory-swap=%lldm", (long long)caps->memory_mib);
    words_format(options, "--pids-limit=%lld", (long long)caps->processes);
    if (caps->cpus > 0) /* not --cpus, which refuses more than the host has */
        words_format(options, "--cpu-quota=%.0f", caps->cpus * 100000);
}

/* Where the engine cannot give no-new-privileges, the first program inside takes it on. */
static bool run_guest(const struct plan *plan, struct words *options, struct error *err)
{
    AUTO_WORDS struct words strict = {0};
    words_add_list(&strict, words_list(options));
    words_add(&strict, "--security-opt=no-new-privileges");
    struct container_spec spec = {.sandbox_id = plan->sandbox_id,
                                  .image = computer.images.items[computer.images.count - 1],
                                  .options = words_list(&strict),
                                  .command = ARGUMENTS(GUEST_PROGRAM, "init")};
    if (container_start(&computer.container, &spec, err))
        return true;
    if (!strcasestr(err->text, EXEC_REFUSED) || !container_stop(&computer.container, err))
        return false;
    spec.options = words_list(options);
    spec.command = ARGUMENTS("/usr/bin/setpriv", "--no-new-privs", GUEST_PROGRAM, "init");
    return container_start(&computer.container, &spec, err);
}

static bool check_images(UNUSED void *arg)
{
    return !damage_drop(&computer.images, computer.sandbox_id);
}

/* Takes `listen_fd`. */
static bool connect_guest(const struct plan *plan, int listen_fd, struct error *err)
{
    fd_close(&computer.hold_fd);
    relay_open(listen_fd, computer.container.name);
    return greeting_send(plan, computer.container.stdin_fd, -1, err);
}

static bool up(const struct plan *plan, json_t *answer, struct error *err)
{
    struct caps caps = {0};
    struct words *options = &computer.options;
    words_add(options, "--read-only", ("--user=" ENGINE_USER_ID ":" ENGINE_USER_ID),
              "--cap-drop=ALL", "--add-host=carrel:127.0.0.1");
    bool prepared = add_network(plan, options, err) && caps_read(&caps, plan->sandbox_id, err) &&
                    prepare(plan, err);
    if (prepared)
        add_caps(&caps, options);
    caps_free(&caps);
    if (!prepared)
        return false;
    progress_phase("Starting the computer");
    memcpy(computer.sandbox_id, plan->sandbox_id, sizeof(computer.sandbox_id));
    AUTO_FD int listen_fd = provider_listen(plan, answer, err);
    if (listen_fd < 0)
        return false;
    if (!run_guest(plan, options, err)) {
        provider_leave_check(check_images, NULL);
        return false;
    }
    computer.began_ms = loop_now_ms();
    return connect_guest(plan, fd_take(&listen_fd), err);
}

/* Between the two containers, only the hold keeps the image from being pruned. */
static bool renew(const struct plan *plan, int listen_fd, struct error *err)
{
    AUTO_FD int owned_fd = listen_fd;
    computer.hold_fd = repository_hold(err);
    if (computer.hold_fd < 0 || !container_stop(&computer.container, err))
        return false;
    relay_close();
    return run_guest(plan, &computer.options, err) && connect_guest(plan, fd_take(&owned_fd), err);
}

static pid_t dial(int port, struct pump_end *end)
{
    AUTO_FD int its_stdin = -1, stdin_fd = -1, stdout_fd = -1, its_stdout = -1;
    AUTO_FREE char *number = xformat("%d", port);
    if (!computer.container.running || !fd_pipe(&its_stdin, &stdin_fd, NULL) ||
        !fd_pipe(&stdout_fd, &its_stdout, NULL))
        return -1;
    pid_t pid = engine_spawn(ARGUMENTS("exec", "--interactive", computer.container.name,
                                       GUEST_PROGRAM, "forward", number),
                             (int[]){its_stdin, its_stdout, -1}, SIGKILL, NULL);
    if (pid > 0)
        *end = (struct pump_end){fd_take(&stdout_fd), fd_take(&stdin_fd)};
    return pid;
}

static bool down(struct error *err)
{
    provider_leave_check(NULL, NULL);
    bool gone = container_stop(&computer.container, err);
    relay_close();
    if (gone && computer.began_ms && lifeline_cause() &&
        loop_now_ms() - computer.began_ms < INFANCY_MS)
        check_images(NULL);
    computer.began_ms = 0;
    fd_close(&computer.hold_fd);
    words_free(&computer.images);
    words_free(&computer.options);
    return gone;
}

/* Nothing is made before the record names an engine. */
static bool remove_recorded(const json_t *record, struct words *resources, struct error *err)
{
    const json_t *address = json_object_get(record, "engine");
    return !address || leftovers_remove_at(address, json_get_text(record, "sandbox_id", ""),
                                           LEFTOVERS_OF_CARREL, resources, err);
}

static void check_cap(json_t *findings, const json_t *info, const char *controller,
                      const char *check)
{
    bool holds = dialect_has_cgroup(info, controller);
    provider_finding(findings, check, holds ? FINDING_OK : FINDING_LIMITED,
                     holds ? "holds" : "The engine has no cgroup for it; see `docker info`.");
}

static void check_base(json_t *findings)
{
    const struct base *base = base_find(NULL, NULL);
    AUTO_WORDS struct words ids = {0};
    if (!base || !engine_ask(ARGUMENTS("images", "--quiet", base->image), &ids, NULL))
        return;
    AUTO_FREE char *detail = xformat(
        "%s %s", base->image, ids.count ? "is on the engine" : "is pulled at the first start");
    provider_finding(findings, "base", FINDING_OK, detail);
}

static void doctor(json_t *findings)
{
    struct error err;
    AUTO_WORDS struct words lines = {0};
    if (!engine_choose_current(&err) || !dialect_learn(&err) ||
        !engine_ask(ARGUMENTS("info", "--format={{json .}}"), &lines, &err)) {
        engine_unreachable(&err);
        provider_finding(findings, "engine", FINDING_BROKEN, err.text);
        return;
    }
    json_auto_t *info = json_loads(lines.count ? lines.items[0] : "", 0, NULL);
    const char *architecture = dialect()->architecture;
    bool fits = text_is(architecture, base_architecture());
    AUTO_FREE char *detail =
        xformat("%s %s on %s%s", dialect()->podman_engine ? "Podman" : "Docker", dialect()->version,
                architecture, fits ? "" : ". Use an engine of this host's architecture.");
    provider_finding(findings, "engine", fits ? FINDING_OK : FINDING_BROKEN, detail);
    check_base(findings);
    check_cap(findings, info, "memory", "memory cap");
    check_cap(findings, info, "pids", "process cap");
    const char *network = setting_text(CARREL_DOCKER_NETWORK);
    AUTO_FREE char *joined = xformat("the Docker network %s, unfiltered", network ? network : "");
    provider_finding(findings, "outbound network", network ? FINDING_OK : FINDING_LIMITED,
                     network ? joined : "Refused until " NETWORK_VARIABLE " names a network.");
}

const struct provider docker_provider = {
    .name = "docker",
    .prepare = prepare,
    .up = up,
    .down = down,
    .renew = renew,
    .dial = dial,
    .remove = remove_recorded,
    .removal = LEFTOVERS_TEARDOWN,
    .doctor = doctor,
    .images = repository_list,
    .prune = repository_prune,
};

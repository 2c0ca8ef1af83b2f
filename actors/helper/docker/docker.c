#include "actors/helper/docker/docker.h"

#include "actors/helper/docker/assembly.h"
#include "actors/helper/docker/engine.h"
#include "actors/helper/docker/leftovers.h"
#include "actors/helper/docker/relay.h"
#include "actors/helper/docker/repository.h"
#include "actors/helper/greeting.h"
#include "actors/helper/local/caps.h"
#include "actors/helper/progress.h"
#include "actors/runtime/file.h"
#include "actors/runtime/places.h"
#include "proto/computer.h"
#include "proto/text.h"

#define NETWORK_VARIABLE "CARREL_DOCKER_NETWORK"
#define TEARDOWN_S 20
#define USER_ID "1000"

static struct {
    int hold_fd; /* on the repository, until a container shows that its image is in use */
    char *image;
    struct container container;
} computer = {.hold_fd = -1};

static bool prepare(const struct plan *plan, struct error *err)
{
    json_auto_t *address = engine_address();
    if (!engine_choose(address, err) ||
        !provider_record(&docker_provider, plan,
                         json_pack("{sOsi}", "engine", address, "teardown_s", TEARDOWN_S), err))
        return false;
    computer.hold_fd = repository_hold(err);
    computer.image = computer.hold_fd < 0 ? NULL : assembly_get(plan, &computer.container, err);
    return computer.image != NULL;
}

/* Docker's own networks reach the host and its neighbours, which `outbound` promises not to. */
static bool add_network(const struct plan *plan, struct words *options, struct error *err)
{
    const char *network = plan->outbound ? setting_text(NETWORK_VARIABLE) : "none";
    if (!network)
        return error_set(err, ERROR_UNAVAILABLE,
                         "The docker provider cannot keep an outbound network away from the host "
                         "and from private addresses. Use the local provider, or "
                         "set " NETWORK_VARIABLE " to a Docker network that you accept for this.");
    words_format(options, "--network=%s", network);
    return true;
}

static bool add_caps(const struct plan *plan, struct words *options, struct error *err)
{
    static const struct {
        const char *path, *mode;
    } writable[] = {
        {COMPUTER_HOME, "755"}, {"/run", "755"}, {"/tmp", "1777"}, {"/dev/shm", "1777"}};
    struct caps caps;
    bool valid = caps_read(&caps, plan->sandbox_id, err);
    for (size_t i = 0; i < COUNT_OF(writable); i++)
        words_format(
            options, "--tmpfs=%s:exec,size=%lldm,nr_inodes=%d,mode=%s,uid=" USER_ID ",gid=" USER_ID,
            writable[i].path, (long long)caps.disk_mib, LIMIT_DISK_FILES, writable[i].mode);
    words_format(options, "--memory=%lldm", (long long)caps.memory_mib);
    words_format(options, "--memory-swap=%lldm", (long long)caps.memory_mib);
    words_format(options, "--pids-limit=%lld", (long long)caps.processes);
    caps_free(&caps);
    return valid;
}

static bool up(const struct plan *plan, json_t *answer, struct error *err)
{
    AUTO_WORDS struct words options = {0};
    words_add(&options, "--read-only", ("--user=" USER_ID ":" USER_ID), "--cap-drop=ALL",
              "--security-opt=no-new-privileges", "--add-host=carrel:127.0.0.1");
    if (!add_network(plan, &options, err) || !add_caps(plan, &options, err) || !prepare(plan, err))
        return false;
    progress_phase("Starting the computer");
    struct container_spec spec = {.sandbox_id = plan->sandbox_id,
                                  .image = computer.image,
                                  .options = words_list(&options),
                                  .command = ARGUMENTS(GUEST_PROGRAM, "init")};
    int listen_fd = provider_listen(plan, answer, err);
    if (listen_fd < 0 || !container_start(&computer.container, &spec, err)) {
        fd_close(&listen_fd);
        return false;
    }
    fd_close(&computer.hold_fd);
    relay_open(listen_fd, computer.container.name);
    return greeting_send(plan, computer.container.stdin_fd, -1, err);
}

static bool down(struct error *err)
{
    bool gone = container_stop(&computer.container, err);
    relay_close();
    fd_close(&computer.hold_fd);
    free(TAKE(computer.image));
    return gone;
}

/* Nothing is made before the record names an engine. */
static bool remove_recorded(const json_t *record, struct words *resources, struct error *err)
{
    const json_t *address = json_object_get(record, "engine");
    return !address ||
           leftovers_remove_at(address, json_get_text(record, "sandbox_id", ""), resources, err);
}

static void check_cap(json_t *findings, const json_t *info, const char *member, const char *check)
{
    bool holds = json_get_bool(info, member);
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
    AUTO_WORDS struct words server = {0};
    AUTO_WORDS struct words lines = {0};
    if (!engine_choose_current(&err) ||
        !engine_ask(ARGUMENTS("version", "--format={{json .Server}}"), &server, &err) ||
        !engine_ask(ARGUMENTS("info", "--format={{json .}}"), &lines, &err)) {
        engine_unreachable(&err);
        provider_finding(findings, "engine", FINDING_BROKEN, err.text);
        return;
    }
    json_auto_t *version = json_loads(server.count ? server.items[0] : "", 0, NULL);
    json_auto_t *info = json_loads(lines.count ? lines.items[0] : "", 0, NULL);
    const char *architecture = json_get_text(version, "Arch", "?");
    bool fits = text_is(architecture, base_architecture());
    AUTO_FREE char *detail =
        xformat("Docker %s on %s%s", json_get_text(version, "Version", "?"), architecture,
                fits ? "" : ". Use an engine of this host's architecture.");
    provider_finding(findings, "engine", fits ? FINDING_OK : FINDING_BROKEN, detail);
    check_base(findings);
    check_cap(findings, info, "MemoryLimit", "memory cap");
    check_cap(findings, info, "PidsLimit", "process cap");
    const char *network = setting_text(NETWORK_VARIABLE);
    AUTO_FREE char *joined = xformat("the Docker network %s, unfiltered", network ? network : "");
    provider_finding(findings, "outbound network", network ? FINDING_OK : FINDING_LIMITED,
                     network ? joined : "Refused until " NETWORK_VARIABLE " names a network.");
}

const struct provider docker_provider = {
    .name = "docker",
    .prepare = prepare,
    .up = up,
    .down = down,
    .remove = remove_recorded,
    .removal = LEFTOVERS_TEARDOWN,
    .doctor = doctor,
    .images = repository_list,
    .prune = repository_prune,
};

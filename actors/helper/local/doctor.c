#include "actors/helper/local/doctor.h"

#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/greeting.h"
#include "actors/helper/image/layer.h"
#include "actors/helper/local/builder.h"
#include "actors/helper/local/caps.h"
#include "actors/helper/local/ids.h"
#include "actors/helper/local/network.h"
#include "actors/helper/local/sandbox.h"
#include "actors/helper/local/snapshot/criu.h"
#include "actors/helper/local/snapshot/trial.h"
#include "actors/helper/local/store.h"
#include "actors/helper/provider.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/child.h"
#include "actors/runtime/process/job.h"
#include "proto/limits.h"
#include "proto/text.h"

#define ROOM_FOR_A_BASE_BYTES (2 * GIB)

/* Each gives true with what it found in `text`, or false with what to do about it. */
typedef bool examine_fn(struct error *text);

#define found(text, ...) (error_fill(text, ERROR_FAILED, __VA_ARGS__), true)
#define lacking(text, ...) error_set(text, ERROR_FAILED, __VA_ARGS__)

static bool run_trial(struct sandbox_spec *spec, struct error *text)
{
    static const char *const env[] = {"PATH=/usr/bin:/bin", NULL};
    spec->env = env;
    spec->fd_count = 3;
    spec->fds[0] = spec->fds[1] = -1;
    spec->fds[2] = STDERR_FILENO;
    int status = -1;
    pid_t pid = sandbox_spawn(spec, text);
    return pid > 0 &&
           ((waitpid(pid, &status, 0) == pid && status == 0) ||
            lacking(text, "%s %s in a sandbox.", spec->argv[0], child_ending(status).text));
}

/* The guest brings its own libraries, so it runs on layers that are empty. */
static bool try_guest(const struct words *layers, const char *upper, struct error *text)
{
    static const char *const argv[] = {GUEST_PROGRAM, "--help", NULL};
    AUTO_FREE char *guest = places_program("guest");
    struct sandbox_spec spec = {
        .argv = argv,
        .rootfs = {.layers = layers,
                   .layer_count = layers->count,
                   .upper = upper,
                   .mounts = {{.target = GUEST_FOLDER, .source = guest}, {.target = "/tmp"}}}};
    return run_trial(&spec, text);
}

static bool examine_namespaces(struct error *text)
{
    struct sandbox_spec spec = {.argv = (const char *const[]){"true", NULL},
                                .rootfs.mounts = {{.target = "/tmp"}}};
    struct ids user;
    return ids_outside(IDS_USER, &user, text) && run_trial(&spec, text) &&
           found(text, "computers run as uid %u", user.uid);
}

/* Given no input, a server reads its settings and ends. An installation has it in bin. */
static bool examine_server(struct error *text)
{
    AUTO_FREE char *built = places_program("../../carrel");
    AUTO_FREE char *installed = places_program("../../bin/carrel");
    const char *const argv[] = {file_exists(AT_FDCWD, installed) ? installed : built, NULL};
    const struct job_spec spec = {.child = {.argv = argv, .death_signal = SIGTERM}};
    struct job_result result;
    if (!job_run(&spec, &result, text))
        return false;
    AUTO_FREE char *complaint = text_last_line(buf_text(&result.err));
    bool serves = job_succeeded(&result);
    job_result_free(&result);
    return serves ? found(text, "its settings are valid") : lacking(text, "%s", complaint);
}

static bool examine_run_folder(struct error *text)
{
    AUTO_FREE char *folder = places_run(text);
    return folder && found(text, "%s", folder);
}

static bool examine_guest(struct error *text)
{
    AUTO_FREE char *path = places_program("guest/carrel-guest");
    struct stat status;
    if (stat(path, &status) < 0)
        return lacking(text, "%s is missing. Build or install carrel again.", path);
    *strrchr(path, '/') = '\0';
    if (!(status.st_mode & S_IXOTH))
        return lacking(text, "A computer's user must read it. Run `chmod -R a+rX %s`.", path);
    return found(text, "%s", path);
}

static bool examine_base(struct error *text)
{
    const struct base *base = base_find(NULL, text);
    return base && builder_can_bootstrap(base, text) && found(text, "%s by default", base->name);
}

/* Mounts layers in the cache as a build does. A sweep clears the trial if we are killed. */
static bool try_layers(struct error *text)
{
    char key[LAYER_KEY_DIGITS + 1];
    text_random_hex(key, LAYER_KEY_DIGITS);
    int claim_fd = store_claim(key, NULL, text);
    if (claim_fd < 0)
        return error_prefix(text, "Set CARREL_CACHE_DIR to a folder that can be written");
    AUTO_FREE char *folder = store_path("building", key);
    AUTO_WORDS struct words lower = {0};
    words_format(&lower, "%s/lower", folder);
    AUTO_FREE char *changes = xformat("%s/" ROOTFS_CHANGES, folder);
    AUTO_FREE char *work = xformat("%s/" ROOTFS_WORK, folder);
    bool works =
        ids_make_folders((const char *const[]){lower.items[0], changes, work, NULL}, text) &&
        try_guest(&lower, folder, text);
    store_release(key, &claim_fd);
    return works;
}

static bool examine_cache(struct error *text)
{
    AUTO_FREE char *cache = places_folder(CARREL_CACHE_DIR);
    struct statfs disk;
    if (!try_layers(text))
        return false;
    uint64_t room = statfs(cache, &disk) == 0 ? disk.f_bavail * (uint64_t)disk.f_bsize : 0;
    return found(text, "%s, with %.1f GiB free%s", cache, (double)room / (double)GIB,
                 room < ROOM_FOR_A_BASE_BYTES ? ", which may be too little to build a base" : "");
}

/* Whether the cache has the default base for our ids, and the guest runs on it. */
static bool try_cached_base(struct words *layers)
{
    struct error err;
    struct ids root;
    const struct base *base = base_find(NULL, &err);
    json_auto_t *rows = json_array();
    if (!base || !ids_first(&root, &err) || !store_list(rows, &err))
        return false;
    size_t i;
    const json_t *row;
    json_array_foreach (rows, i, row) {
        const char *parent = json_get_text(row, "parent", NULL);
        if (!parent || !text_is(json_get_text(row, "base", NULL), base->name))
            continue;
        AUTO_FREE char *release = store_path("layers", parent);
        words_free(layers);
        words_format(layers, "%s/" STORE_FILES, release);
        words_format(layers, "%s/%s/" STORE_FILES, release, json_get_text(row, "id", ""));
        struct stat status;
        if (stat(layers->items[1], &status) == 0 && status.st_uid == root.uid &&
            try_guest(layers, NULL, &err))
            return true;
    }
    return false;
}

static bool examine_caps(struct error *text)
{
    struct caps caps;
    bool valid = caps_read(&caps, "", text) &&
                 found(text, "%lld MiB in each writable folder; %lld processes and threads",
                       (long long)caps.disk_mib, (long long)caps.processes);
    caps_free(&caps);
    return valid;
}

static bool examine_network(struct error *text)
{
    return network_check(text) && found(text, "slirp4netns behind a firewall");
}

static void examine_cgroups(json_t *findings)
{
    char id[13];
    text_random_hex(id, sizeof(id) - 1);
    struct caps caps;
    struct error err;
    if (caps_read(&caps, id, &err)) {
        caps_place(&caps);
        caps_apply(&caps);
        AUTO_FREE char *memory = xformat("%lld MiB", (long long)caps.memory_mib);
        AUTO_FREE char *processors = caps.cpus > 0
                                         ? xformat("shared evenly; at most %g each", caps.cpus)
                                         : xstrdup("shared evenly");
        const char *lack = caps.cgroups[CAP_MEMORY].lack;
        provider_finding(findings, "memory cap", lack ? FINDING_LIMITED : FINDING_OK,
                         lack ? lack : memory);
        lack = caps.cgroups[CAP_PROCESSORS].lack;
        provider_finding(findings, "processors", lack ? FINDING_LIMITED : FINDING_OK,
                         lack ? lack : processors);
        caps_remove(&caps, NULL);
    }
    caps_free(&caps);
}

static void examine_snapshots(json_t *findings, const struct stack *desktop)
{
    struct error text = {.text = "Not tried, since the cache lacks a desktop or CRIU. The first "
                                 "snapshot or warm start fetches that; then ask again."};
    bool works = desktop && criu_open(false, &text) && trial_run(desktop, &text);
    criu_close();
    provider_finding(findings, "live snapshots", works ? FINDING_OK : FINDING_LIMITED,
                     works ? "a desktop was dumped and restored" : text.text);
}

/* A start goes on to Docker only where this provider is unavailable. One that names Docker shares
 * all but the sandbox and the layers with it. */
static bool blocks_docker(examine_fn *examine, const struct error *fault)
{
    bool named = provider_named(setting_text(CARREL_PROVIDER)) == provider_named("docker");
    bool ours_alone = examine == examine_namespaces || examine == examine_cache;
    return fault->code != ERROR_UNAVAILABLE && !(named && ours_alone);
}

static bool check(json_t *findings, const char *name, examine_fn *examine, enum finding otherwise)
{
    struct error text = {0};
    bool passed = examine(&text);
    provider_finding(findings, name, passed ? FINDING_OK : otherwise, text.text);
    if (!passed && otherwise == FINDING_BROKEN && blocks_docker(examine, &text))
        JSON_PUT(json_array_get(findings, json_array_size(findings) - 1),
                 {"blocks_docker", json_true()});
    return passed;
}

void doctor_examine(json_t *findings)
{
    bool can_try = check(findings, "namespaces", examine_namespaces, FINDING_BROKEN);
    can_try = check(findings, "guest", examine_guest, FINDING_BROKEN) && can_try;
    check(findings, "server", examine_server, FINDING_BROKEN);
    check(findings, "run folder", examine_run_folder, FINDING_BROKEN);
    /* What only building needs is no bar to a start from the cache. */
    struct stack desktop = {0};
    bool has_desktop = can_try && try_cached_base(&desktop.files);
    enum finding unbuildable = has_desktop ? FINDING_LIMITED : FINDING_BROKEN;
    check(findings, "base", examine_base, unbuildable);
    if (can_try)
        check(findings, "cache", examine_cache, unbuildable);
    check(findings, "disk and process caps", examine_caps, FINDING_BROKEN);
    examine_cgroups(findings);
    check(findings, "outbound network", examine_network, FINDING_LIMITED);
    examine_snapshots(findings, has_desktop ? &desktop : NULL);
    words_free(&desktop.files);
}

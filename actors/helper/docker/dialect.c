#include "actors/helper/docker/dialect.h"

#include <stdio.h>
#include <sys/resource.h>

#include "actors/helper/docker/engine.h"
#include "actors/helper/local/caps.h"
#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"

#define PODMAN_DEFAULT_ULIMIT ((rlim_t)1 << 20)

static struct dialect known;

bool dialect_learn(struct error *err)
{
    AUTO_WORDS struct words lines = {0};
    if (!engine_ask(ARGUMENTS("version", "--format={{json .}}"), &lines, err))
        return engine_unreachable(err);
    json_auto_t *both = json_loads(lines.count ? lines.items[0] : "", 0, NULL);
    const json_t *client = json_object_get(both, "Client");
    const json_t *server = json_object_get(both, "Server");
    const json_t *engine = json_is_object(server) ? server : client;
    const json_t *first = json_array_get(json_object_get(engine, "Components"), 0);
    known.podman_cli = json_object_get(client, "OsArch") != NULL;
    known.podman_engine =
        known.podman_cli || text_starts(json_get_text(first, "Name", ""), "Podman");
    const char *platform = strchr(json_get_text(engine, "OsArch", ""), '/');
    snprintf(known.version, sizeof(known.version), "%s", json_get_text(engine, "Version", "?"));
    snprintf(known.architecture, sizeof(known.architecture), "%s",
             json_get_text(engine, "Arch", platform ? platform + 1 : "?"));
    return true;
}

const struct dialect *dialect(void)
{
    return &known;
}

static void add_ulimit(struct words *options, const char *name, int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        words_format(options, "--ulimit=%s=%llu", name,
                     (unsigned long long)MIN(limit.rlim_max, most));
}

/* Podman lowers its own limit of processes to this, before it starts a container. */
static rlim_t most_pids(void)
{
    AUTO_BUF struct buf text = {0};
    file_read(AT_FDCWD, "/proc/sys/kernel/pid_max", KIB, &text, NULL);
    rlim_t most = strtoull(buf_text(&text), NULL, 10);
    return most ? most : PODMAN_DEFAULT_ULIMIT;
}

/* Podman's own limits are so high that it starts nothing where root may not raise ours. */
void dialect_add_basics(struct words *options)
{
    if (!known.podman_engine)
        return;
    add_ulimit(options, "nofile", RLIMIT_NOFILE, PODMAN_DEFAULT_ULIMIT);
    add_ulimit(options, "nproc", RLIMIT_NPROC, most_pids());
}

/* Podman takes neither an owner nor a number of files, and "U" stands for the container's user. */
void dialect_add_tmpfs(struct words *options, const char *path, const char *mode, int64_t size_mib)
{
    AUTO_FREE char *rest =
        known.podman_engine
            ? xstrdup("U,notmpcopyup")
            : xformat("nr_inodes=%d,uid=" ENGINE_USER_ID ",gid=" ENGINE_USER_ID, LIMIT_DISK_FILES);
    words_format(options, "--tmpfs=%s:exec,size=%lldm,mode=%s,%s", path, (long long)size_mib, mode,
                 rest);
}

char *dialect_label_format(const char *label)
{
    return xformat("{{%s \"%s\"}}", known.podman_cli ? "index .Labels" : ".Label", label);
}

/* A recent Docker CLI sends an empty body with a commit, which Podman 4.3 cannot read. */
bool dialect_explain_commit(struct error *err)
{
    if (known.podman_engine && !known.podman_cli && strstr(err->text, "Decode(): EOF"))
        error_fill(err, ERROR_UNAVAILABLE,
                   "This Podman cannot save an image for this Docker CLI. Set REA_DOCKER_COMMAND "
                   "to the absolute path of podman.");
    return false;
}

bool dialect_has_cgroup(const json_t *info, const char *controller)
{
    AUTO_WORDS struct words controllers = {0};
    json_to_words(json_object_get(json_object_get(info, "host"), "cgroupControllers"),
                  &controllers);
    return words_contain(&controllers, controller) ||
           json_get_bool(info, text_is(controller, "memory") ? "MemoryLimit" : "PidsLimit");
}

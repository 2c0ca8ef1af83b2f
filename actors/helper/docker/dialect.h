/* What Podman spells otherwise than Docker. Its engine may be reached by either's CLI. */
#pragma once

#include "proto/json.h"

struct dialect {
    bool podman_engine, podman_cli;
    char version[32], architecture[16];
};

/* Asks the chosen engine what it is. ERROR_UNAVAILABLE if it cannot be reached. */
bool dialect_learn(struct error *err);
const struct dialect *dialect(void);

/* These add options of `docker run`: those of every container, and a tmpfs of the desktop's user.
 */
void dialect_add_basics(struct words *options);
void dialect_add_tmpfs(struct words *options, const char *path, const char *mode, int64_t size_mib);

/* The format in which `docker ps` prints that label. The caller frees it. */
char *dialect_label_format(const char *label);

/* Whether the engine can cap "memory" or "pids", by what `docker info` printed. */
bool dialect_has_cgroup(const json_t *info, const char *controller);

/* Words the error of a commit anew if the CLI and the engine do not fit. Gives false. */
bool dialect_explain_commit(struct error *err);

/* Running CRIU, through carrel-freezer: Debian 13's from the cache, or the one in CARREL_CRIU. */
#pragma once

#include "actors/helper/local/sandbox.h"
#include "actors/helper/output.h"

/* Finds it, and holds it until criu_close(). The others need this first. */
bool criu_open(bool may_fetch, struct error *err);
void criu_close(void);

/* Appends all of this host that an image depends on. */
void criu_describe_host(struct buf *facts);

/* Appends what tells this very file or folder from one that has taken its place. */
void criu_describe_file(struct buf *facts, const char *path);

/* Keeps the sandbox of that init in `folder`, and lets it go on. Only a CRIU that is killed can
 * harm it; that cuts the lifeline. */
bool criu_dump(pid_t init, const char *folder, struct error *err);

/* As sandbox_spawn(), for a spec of a computer, whose init comes from `folder` once a byte has come
 * on its stdin. The process is not init, which is its child, but ends with it. */
pid_t criu_restore(const struct sandbox_spec *computer, const char *folder, struct error *err);

/* The status of init, given that of such a process. */
int criu_status_of_init(int status);

/* Why it failed, as one line. The caller frees it. */
char *criu_cause(const struct output *complaints);

/* Its last line, unless that is one which CRIU always prints. The caller frees it. */
char *criu_last_words(const struct output *complaints);

/* How long either may take for a sandbox with so much memory. */
int64_t criu_limit_ms(int64_t bytes);

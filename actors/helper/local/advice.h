/* What to tell someone whose host lacks or refuses what the local provider needs. */
#pragma once

#include "proto/error.h"

/* A sentence on how to get programs on this host, given their packages on Debian and on Fedora.
 * Elsewhere it names no package. The caller frees it. */
char *advice_install(const char *on_debian, const char *on_fedora);

/* These explain a kernel's refusal, in errno, as ERROR_UNAVAILABLE, and give false. The first is
 * for anything that a user namespace should allow, and the second for mounting /proc in one. */
bool advice_refused(const char *what, struct error *err);
bool advice_proc_refused(struct error *err);

/* The same for a failure of newuidmap or newgidmap. */
bool advice_mapper_refused(struct error *err);

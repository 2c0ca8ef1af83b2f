/* A computer's container, as the engine tells of it. */
#pragma once

/* Its id, or "" if the engine has none, not even a stopped one. The caller frees it. */
char *container_find(const char *sandbox_id);

void container_await_gone(const char *sandbox_id);

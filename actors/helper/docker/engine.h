/* The Docker engine, reached through its CLI alone, or Podman through either CLI. In each call,
 * `arguments` are the words after "docker", ending in NULL. No path of ours is ever among them: the
 * CLI of Docker's snap sees neither our /tmp nor the hidden folders of the home. */
#pragma once

#include "actors/runtime/process/child.h"
#include "proto/json.h"

#define LIMIT_ENGINE_CALL_S 30

/* The uid and gid of the desktop's user in a container. */
#define ENGINE_USER_ID "1000"

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The CLI and the settings that now choose the engine, to be kept in a sandbox's record. */
json_t *engine_address(void);

/* All later calls go to that engine, whatever our environment or the CLI's settings become.
 * ERROR_UNAVAILABLE if there is no CLI. */
bool engine_choose(const json_t *address, struct error *err);
bool engine_choose_current(struct error *err);

/* Starts the CLI in a session of its own, and gives its pid or -1. */
pid_t engine_spawn(const char *const *arguments, const int fds[3], int death_signal,
                   struct error *err);

/* Runs a short command, and adds the lines that it prints to `lines`, which may be NULL. The end of
 * the lifeline cancels engine_ask(), but not engine_insist(), which is for cleaning up. */
bool engine_ask(const char *const *arguments, struct words *lines, struct error *err);
bool engine_insist(const char *const *arguments, struct words *lines, struct error *err);

/* As engine_ask(), but with no time limit. */
bool engine_await(const char *const *arguments, struct words *lines, struct error *err);

/* Runs a command that may take long, showing its output as progress. `input_fd` may be -1. */
bool engine_work(const char *const *arguments, int input_fd, struct error *err);

/* Rewords the failure of a first call, as ERROR_UNAVAILABLE. It gives false. */
bool engine_unreachable(struct error *err);

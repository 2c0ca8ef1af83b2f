#include "supervisor/fleet/folder.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/log.h"

/* The helper's stdout is a socket so that actors can peek at its one line. That line, with the
 * token in it, then waits in the kernel for each new actor, and is in no file. */
static bool make_streams(struct folder *folder, struct error *err)
{
    int *fds = folder->for_actor;
    int out[2];
    fds[ACTOR_FD_SERVER] = (int)syscall(SYS_pidfd_open, getpid(), 0);
    if (fds[ACTOR_FD_SERVER] < 0 || !fd_pipe(&fds[ACTOR_FD_SPAWN_IN], &folder->lifeline, NULL) ||
        !fd_pipe(&fds[ACTOR_FD_HELPER_ERR], &fds[ACTOR_FD_SPAWN_ERR], NULL) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, out) < 0)
        return error_errno(err, "make a computer's pipes");
    fds[ACTOR_FD_HELPER_OUT] = out[0];
    fds[ACTOR_FD_SPAWN_OUT] = out[1];
    return true;
}

bool folder_make(struct folder *folder, const char *computer_id, struct error *err)
{
    AUTO_FREE char *run = places_run(err);
    if (!run)
        return false;
    *folder = (struct folder){.path = xformat("%s/%s", run, computer_id), .lifeline = -1};
    for (int i = 0; i < ACTOR_FD_COUNT; i++)
        folder->for_actor[i] = -1;
    folder->lock = places_own(folder->path, err);
    if (folder->lock >= 0 && make_streams(folder, err))
        return true;
    folder_remove(folder);
    return false;
}

void folder_hand_over(struct folder *folder)
{
    for (int i = ACTOR_FD_SPAWN_IN; i < ACTOR_FD_COUNT; i++)
        fd_close(&folder->for_actor[i]);
}

void folder_cut_lifeline(struct folder *folder)
{
    fd_close(&folder->lifeline);
}

bool folder_is_unused(const struct folder *folder)
{
    AUTO_FREE char *sandbox = xformat("%s/sandbox.json", folder->path);
    struct pollfd out = {.fd = folder->for_actor[ACTOR_FD_HELPER_OUT], .events = POLLRDHUP};
    return poll(&out, 1, 0) == 1 && !file_exists(AT_FDCWD, sandbox);
}

void folder_remove(struct folder *folder)
{
    struct error err;
    folder_cut_lifeline(folder);
    for (int i = 0; i < ACTOR_FD_COUNT; i++)
        fd_close(&folder->for_actor[i]);
    if (folder->lock >= 0 && !places_remove(folder->path, &err))
        log_line("%s", err.text);
    fd_close(&folder->lock);
    free(TAKE(folder->path));
}

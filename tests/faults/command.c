#include "tests/faults/command.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "tests/faults/rig.h"

char *command_run(const char *const *argv)
{
    AUTO_FD int ours = -1, its = -1;
    struct error err;
    if (!fd_pipe(&ours, &its, &err))
        rig_fail("%s", err.text);
    pid_t pid = child_spawn(
        &(struct child_spec){.argv = argv, .fds = {-1, its, STDERR_FILENO}, .fd_count = 3}, &err);
    if (pid < 0)
        rig_fail("%s", err.text);
    fd_close(&its);
    AUTO_BUF struct buf output = {0};
    while (fd_read_some(ours, &output, 4 * KIB) > 0)
        continue;
    int status = -1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status != 0)
        rig_fail("%s %s", words_join(argv, " "), child_ending(status).text);
    return xstrndup(buf_text(&output), strcspn(buf_text(&output), "\n"));
}

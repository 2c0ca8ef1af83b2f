#include "tests/faults/processes.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/process/process.h"
#include "proto/text.h"

static struct process adopted;

struct process_file {
    char text[512];
    size_t size;
};

static struct process_file read_file(pid_t pid, const char *name)
{
    struct process_file file = {0};
    AUTO_FREE char *path = xformat("/proc/%d/%s", pid, name);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, file.text, sizeof(file.text) - 1);
    file.size = got > 0 ? (size_t)got : 0;
    return file;
}

/* 0 for a process that has gone. */
static pid_t parent_of(pid_t pid, char *state)
{
    struct process process = {.state = *state};
    process_read(pid, &process);
    *state = process.state;
    return process.parent;
}

static bool is_below(pid_t pid, pid_t root, char *state)
{
    char ancestor_state = 0;
    pid_t parent = parent_of(pid, state);
    while (parent > 1 && parent != root)
        parent = parent_of(parent, &ancestor_state);
    return parent == root;
}

static struct process_file command_of(pid_t pid)
{
    struct process_file command = read_file(pid, "cmdline");
    for (size_t i = 0; i + 1 < command.size; i++)
        if (command.text[i] == '\0')
            command.text[i] = ' ';
    return command;
}

/* Zombies too, since one that nobody reaps is a leftover. The list ends in 0. */
static pid_t *list_below(pid_t root)
{
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, "/proc", &names, NULL);
    pid_t *pids = xalloc((names.count + 1) * sizeof(*pids));
    for (size_t i = 0, found = 0; i < names.count; i++) {
        char state = 0;
        pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);
        if (pid > 0 && is_below(pid, root, &state))
            pids[found++] = pid;
    }
    return pids;
}

bool processes_match(pid_t pid, const char *pattern)
{
    return text_matches(command_of(pid).text, pattern);
}

pid_t processes_find_child(pid_t parent, const char *pattern)
{
    AUTO_FREE char *name = xformat("task/%d/children", parent);
    struct process_file children = read_file(parent, name);
    pid_t pid;
    for (char *rest = children.text; (pid = (pid_t)strtol(rest, &rest, 10));)
        if (processes_match(pid, pattern))
            break;
    return pid;
}

pid_t processes_find(pid_t root, const char *pattern)
{
    if (root <= 0)
        return 0;
    AUTO_FREE pid_t *pids = list_below(root);
    const pid_t *pid = pids;
    while (*pid && !processes_match(*pid, pattern))
        pid++;
    return *pid;
}

size_t processes_count(pid_t root, const char *pattern)
{
    AUTO_FREE pid_t *pids = list_below(root);
    size_t count = 0;
    for (const pid_t *pid = pids; *pid; pid++)
        count += processes_match(*pid, pattern);
    return count;
}

void processes_adopt(pid_t init)
{
    if (!process_read(init, &adopted))
        adopted.pid = 0;
}

static bool is_ours(pid_t pid, char *state)
{
    struct process init;
    return is_below(pid, getpid(), state) ||
           (adopted.pid > 1 && process_read(adopted.pid, &init) &&
            init.start_ticks == adopted.start_ticks &&
            (pid == adopted.pid || is_below(pid, adopted.pid, state)));
}

bool processes_signal(pid_t pid, int signal_number)
{
    /* Opened before the check, so that the signal cannot reach one that takes the pid after it. */
    AUTO_FD int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    char state = 'Z';
    return pidfd >= 0 && is_ours(pid, &state) && state != 'Z' &&
           syscall(SYS_pidfd_send_signal, pidfd, signal_number, NULL, 0) == 0;
}

bool processes_signal_all(pid_t root, const char *pattern, int signal_number)
{
    AUTO_FREE pid_t *pids = list_below(root);
    bool any = false;
    for (const pid_t *pid = pids; *pid; pid++)
        any |= processes_match(*pid, pattern) && processes_signal(*pid, signal_number);
    return any;
}

void processes_describe_others(const pid_t *expected, struct buf *out)
{
    AUTO_FREE pid_t *pids = list_below(getpid());
    for (const pid_t *pid = pids; *pid; pid++) {
        const pid_t *known = expected;
        while (*known && *known != *pid)
            known++;
        struct process it;
        if (!*known && process_read(*pid, &it))
            buf_format(out, "\n  process %d (%s, %c): %s\n    a child of %d: %s", *pid, it.name,
                       it.state, command_of(*pid).text, it.parent, command_of(it.parent).text);
    }
}

bool processes_kill_all(void)
{
    AUTO_FREE pid_t *pids = list_below(getpid());
    for (const pid_t *pid = pids; *pid; pid++)
        processes_signal(*pid, SIGKILL);
    return pids[0] != 0;
}

size_t processes_count_descriptors(pid_t pid)
{
    AUTO_FREE char *path = xformat("/proc/%d/fd", pid);
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, path, &names, NULL);
    return names.count;
}

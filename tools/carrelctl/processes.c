#include "tools/carrelctl/processes.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/runtime/file.h"
#include "proto/limits.h"

#define LIMIT_PROC_FILE_BYTES (4 * KIB)

static bool read_proc(pid_t pid, const char *name, struct buf *out)
{
    AUTO_FREE char *path = xformat("/proc/%d/%s", pid, name);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fd_read_some(fd, out, LIMIT_PROC_FILE_BYTES) > 0;
}

/* The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything. */
static bool read_process(pid_t pid, struct process *process)
{
    AUTO_BUF struct buf line = {0};
    if (!read_proc(pid, "stat", &line))
        return false;
    const char *open = strchr(line.data, '('), *close = strrchr(line.data, ')');
    if (!open || !close || strlen(close) < strlen(") S 1"))
        return false;
    *process = (struct process){pid, (pid_t)strtol(close + 4, NULL, 10), close[2]};
    snprintf(process->name, sizeof(process->name), "%.*s", (int)(close - open - 1), open + 1);
    return process->state != 'Z' && process->state != 'X';
}

static int by_pid(const void *one, const void *other)
{
    return ((const struct process *)one)->pid - ((const struct process *)other)->pid;
}

const struct process *processes_all(void)
{
    static struct process *all;
    if (all)
        return all;
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, "/proc", &names, NULL);
    all = xalloc((names.count + 1) * sizeof(*all));
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++)
        if (isdigit((unsigned char)names.items[i][0]))
            count += read_process((pid_t)strtol(names.items[i], NULL, 10), &all[count]);
    all[count] = (struct process){0};
    qsort(all, count, sizeof(*all), by_pid);
    return all;
}

const struct process *processes_find(pid_t pid)
{
    for (const struct process *process = processes_all(); process->pid; process++)
        if (process->pid == pid)
            return process;
    return NULL;
}

bool processes_is_stopped(const struct process *process)
{
    return process && process->state == 'T';
}

bool processes_is_ours(const struct process *process)
{
    AUTO_FREE char *path = xformat("/proc/%d", process->pid);
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == geteuid();
}

void processes_arguments(const struct process *process, struct words *arguments)
{
    AUTO_BUF struct buf line = {0};
    read_proc(process->pid, "cmdline", &line);
    for (size_t at = 0; at < line.size; at += strlen(line.data + at) + 1)
        words_add(arguments, line.data + at);
}

/* statm has, in pages: the size, what is resident, and how much of that is files or shared. */
static int64_t anonymous_bytes(pid_t pid)
{
    AUTO_BUF struct buf line = {0};
    char *rest = read_proc(pid, "statm", &line) ? strchr(line.data, ' ') : NULL;
    if (!rest)
        return 0;
    int64_t resident = strtoll(rest, &rest, 10);
    return MAX(resident - strtoll(rest, NULL, 10), 0) * getpagesize();
}

static const char *state_name(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'D':
        return "blocked";
    case 'T':
    case 't':
        return "stopped";
    default:
        return "sleeping";
    }
}

static void add_branch(json_t *list, pid_t root, const struct process *process, int depth)
{
    json_array_append_new(list, json_pack("{sisisisssIso}", "pid", process->pid, "parent",
                                          process->parent, "depth", depth, "state",
                                          state_name(process->state), "memory_bytes",
                                          (json_int_t)anonymous_bytes(process->pid), "name",
                                          json_text(process->name)));
    /* Pids that were reused during the reading could make a ring, which must pass the root. */
    for (const struct process *child = processes_all(); child->pid; child++)
        if (child->parent == process->pid && child->pid != root)
            add_branch(list, root, child, depth + 1);
}

void processes_add_tree(json_t *list, pid_t root)
{
    const struct process *process = processes_find(root);
    if (process)
        add_branch(list, root, process, 0);
}

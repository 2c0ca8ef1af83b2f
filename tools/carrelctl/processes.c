#include "tools/carrelctl/processes.h"

#include <sys/stat.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"

#define LIMIT_PROC_FILE_BYTES (4 * KIB)

static bool read_proc(pid_t pid, const char *name, struct buf *out)
{
    AUTO_FREE char *path = xformat("/proc/%d/%s", pid, name);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fd_read_some(fd, out, LIMIT_PROC_FILE_BYTES) > 0;
}

const struct process_list *processes_all(void)
{
    static struct process_list all;
    if (!all.items)
        process_list_read(&all);
    return &all;
}

const struct process *processes_find(pid_t pid)
{
    return process_find(processes_all(), pid);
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
    json_array_append_new(
        list, JSON_OBJECT({"pid", json_integer(process->pid)},
                          {"parent", json_integer(process->parent)}, {"depth", json_integer(depth)},
                          {"state", json_text(state_name(process->state))},
                          {"memory_bytes", json_integer((json_int_t)anonymous_bytes(process->pid))},
                          {"name", json_text(process->name)}));
    /* Pids that were reused during the reading could make a ring, which must pass the root. */
    const struct process_list *all = processes_all();
    for (const struct process *child = all->items; child < all->items + all->count; child++)
        if (child->parent == process->pid && child->pid != root)
            add_branch(list, root, child, depth + 1);
}

void processes_add_tree(json_t *list, pid_t root)
{
    const struct process *process = processes_find(root);
    if (process)
        add_branch(list, root, process, 0);
}

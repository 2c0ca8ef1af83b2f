#include "actors/runtime/process/process.h"

#include <stdio.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"

#define LIMIT_ENVIRONMENT_BYTES MIB

enum stat_field {
    FIELD_PARENT = 0,
    FIELD_SESSION = 2,
    FIELD_USER_TICKS = 10,
    FIELD_SYSTEM_TICKS = 11,
    FIELD_THREADS = 16,
    FIELD_START_TICKS = 18,
    FIELD_RESIDENT_PAGES = 20,
    FIELD_COUNT
};

/* The line is "pid (name) state" and then those numbers, and the name may hold anything. */
static bool read_stat(const char *path, struct process *process)
{
    char line[512] = {0};
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, line, sizeof(line) - 1) <= 0)
        return false;
    char *name = strchr(line, '('), *rest = strrchr(line, ')');
    if (!name || !rest || strlen(rest) < strlen(") S 0"))
        return false;
    *process = (struct process){.pid = (pid_t)strtol(line, NULL, 10), .state = rest[2]};
    snprintf(process->name, sizeof(process->name), "%.*s", (int)(rest - name - 1), name + 1);
    long fields[FIELD_COUNT];
    rest += strlen(") S");
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = strtol(rest, &rest, 10);
    process->parent = (pid_t)fields[FIELD_PARENT];
    process->session = (pid_t)fields[FIELD_SESSION];
    process->cpu_ms =
        (fields[FIELD_USER_TICKS] + fields[FIELD_SYSTEM_TICKS]) * 1000 / sysconf(_SC_CLK_TCK);
    process->start_ticks = fields[FIELD_START_TICKS];
    process->resident_bytes = fields[FIELD_RESIDENT_PAGES] * sysconf(_SC_PAGESIZE);
    /* The first thread shows as a zombie while others remain, and there is no exit status yet. */
    return process->state == 'Z' ? fields[FIELD_THREADS] > 1 : process->state != 'X';
}

bool process_read(pid_t pid, struct process *process)
{
    AUTO_FREE char *path = xformat("/proc/%d/stat", (int)pid);
    return read_stat(path, process);
}

static int compare_pids(const void *left, const void *right)
{
    return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

void process_list_read(struct process_list *list)
{
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, "/proc", &names, NULL);
    process_list_free(list);
    list->items = xalloc((names.count + 1) * sizeof(*list->items));
    for (size_t i = 0; i < names.count; i++) {
        pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);
        if (pid > 0 && process_read(pid, &list->items[list->count]))
            list->count++;
    }
    qsort(list->items, list->count, sizeof(*list->items), compare_pids);
}

void process_list_free(struct process_list *list)
{
    free(list->items);
    *list = (struct process_list){0};
}

struct process *process_find(const struct process_list *list, pid_t pid)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].pid == pid)
            return &list->items[i];
    return NULL;
}

void process_choose(struct process_list *list, pid_t pid)
{
    struct process *process = process_find(list, pid);
    if (process)
        process->chosen = true;
}

bool process_has_variable(pid_t pid, const char *assignment)
{
    AUTO_FREE char *path = xformat("/proc/%d/environ", (int)pid);
    AUTO_BUF struct buf all = {0};
    file_read(AT_FDCWD, path, LIMIT_ENVIRONMENT_BYTES, &all, NULL);
    for (size_t at = 0; at < all.size; at += strlen(all.data + at) + 1)
        if (strcmp(all.data + at, assignment) == 0)
            return true;
    return false;
}

size_t process_choose_descendants(struct process_list *list)
{
    size_t count = 0, before;
    do {
        before = count;
        count = 0;
        for (size_t i = 0; i < list->count; i++) {
            const struct process *parent = process_find(list, list->items[i].parent);
            list->items[i].chosen |= parent && parent->chosen;
            count += list->items[i].chosen;
        }
    } while (count != before);
    return count;
}

bool process_busy(pid_t pid)
{
    AUTO_FREE char *folder = xformat("/proc/%d/task", (int)pid);
    AUTO_WORDS struct words threads = {0};
    file_list(AT_FDCWD, folder, &threads, NULL);
    for (size_t i = 0; i < threads.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s/stat", folder, threads.items[i]);
        struct process thread;
        if (read_stat(path, &thread) && (thread.state == 'R' || thread.state == 'D'))
            return true;
    }
    return false;
}

bool process_has_library(pid_t pid, const char *name_start)
{
    AUTO_FREE char *path = xformat("/proc/%d/maps", (int)pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, maps) > 0) {
        const char *slash = strrchr(line, '/');
        found = slash && strncmp(slash + 1, name_start, strlen(name_start)) == 0;
    }
    fclose(maps);
    return found;
}

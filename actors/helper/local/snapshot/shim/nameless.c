#include "actors/helper/local/snapshot/shim/nameless.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "actors/helper/local/snapshot/shim/shim.h"

#define DELETED " (deleted)"
#define PAGE_IN_USE (3ULL << 62) /* present, or swapped */
#define PAGE_OF_FILE (1ULL << 61)

struct file {
    struct file *next;
    dev_t device;
    ino_t inode;
    int fd;
    bool stands_in;
};

struct mapping {
    struct mapping *next;
    pid_t pid;
    unsigned long start, end, offset;
    bool shared;
    struct file *file;
};

static struct file *files;
static struct mapping *mappings;

bool nameless_is(const char *name)
{
    size_t size = strlen(name);
    return size > strlen(DELETED) && strcmp(name + size - strlen(DELETED), DELETED) == 0;
}

static struct file *find_file(dev_t device, ino_t inode)
{
    struct file *file = files;
    while (file && (file->device != device || file->inode != inode))
        file = file->next;
    return file;
}

static struct file *add_file(struct file model)
{
    struct file *file = model.fd < 0 ? NULL : malloc(sizeof(*file));
    if (!file)
        return NULL;
    *file = model;
    file->next = files;
    return files = file;
}

static int open_part(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool gather_if_nameless(int dir_fd, const char *path, const struct stat *status)
{
    return !S_ISREG(status->st_mode) || status->st_nlink > 0 ||
           find_file(status->st_dev, status->st_ino) ||
           add_file((struct file){NULL, status->st_dev, status->st_ino,
                                  openat(dir_fd, path, O_RDONLY | O_CLOEXEC)});
}

static bool gather_descriptors(pid_t pid)
{
    int fd = open_part(pid, "fd");
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    bool gathered = true;
    for (const struct dirent *entry; gathered && folder && (entry = readdir(folder));) {
        struct stat status;
        if (fstatat(fd, entry->d_name, &status, 0) == 0)
            gathered = gather_if_nameless(fd, entry->d_name, &status);
    }
    if (folder)
        closedir(folder);
    return gathered;
}

/* A page that a private mapping has changed is not the file's. One past the file's end cannot be
 * read. */
static bool fill(const struct mapping *mapping, int memory_fd, int pages_fd)
{
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    int fd = mapping->file->fd;
    off_t end = (off_t)(mapping->offset + mapping->end - mapping->start);
    char *page = malloc(size);
    bool filled = page && (lseek(fd, 0, SEEK_END) >= end || ftruncate(fd, end) == 0);
    for (unsigned long at = mapping->start; filled && at < mapping->end; at += size) {
        uint64_t state = 0;
        filled = mapping->shared || pread(pages_fd, &state, sizeof(state),
                                          (off_t)(at / size * sizeof(state))) == sizeof(state);
        if (!filled || ((state & PAGE_IN_USE) && !(state & PAGE_OF_FILE)))
            continue;
        if (pread(memory_fd, page, size, (off_t)at) != (ssize_t)size) {
            filled = errno == EIO;
            break;
        }
        if (page[0] || memcmp(page, page + 1, size - 1) != 0)
            filled = pwrite(fd, page, size, (off_t)(mapping->offset + at - mapping->start)) ==
                     (ssize_t)size;
    }
    free(page);
    return filled;
}

/* The line is "START-END MODE OFFSET MAJOR:MINOR INODE NAME". */
static bool add_mapping(pid_t pid, char *line, int memory_fd, int pages_fd)
{
    struct mapping *mapping = calloc(1, sizeof(*mapping));
    if (!mapping)
        return false;
    *mapping = (struct mapping){mappings, pid, strtoul(line, &line, 16)};
    mappings = mapping;
    mapping->end = strtoul(line + 1, &line, 16);
    mapping->shared = line[4] == 's';
    mapping->offset = strtoul(line + 5, &line, 16);
    unsigned major = (unsigned)strtoul(line, &line, 16);
    dev_t device = makedev(major, (unsigned)strtoul(line + 1, &line, 16));
    ino_t inode = strtoul(line, NULL, 10);
    mapping->file = find_file(device, inode);
    if (!mapping->file)
        mapping->file = add_file(
            (struct file){NULL, device, inode, memfd_create("nameless", MFD_CLOEXEC), true});
    return mapping->file && (!mapping->file->stands_in || fill(mapping, memory_fd, pages_fd));
}

static bool gather_mappings(pid_t pid)
{
    int maps_fd = open_part(pid, "maps");
    int memory_fd = open_part(pid, "mem"), pages_fd = open_part(pid, "pagemap");
    FILE *maps = maps_fd < 0 ? NULL : fdopen(maps_fd, "r");
    bool gathered = maps != NULL;
    char *line = NULL;
    for (size_t room = 0; gathered && getline(&line, &room, maps) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        if (nameless_is(line) && !strstr(line, " /SYSV"))
            gathered = add_mapping(pid, line, memory_fd, pages_fd);
    }
    free(line);
    if (maps)
        fclose(maps);
    close(memory_fd);
    close(pages_fd);
    return gathered;
}

/* Visits each process of the tree. */
static bool visit_from(pid_t pid, bool (*visit)(pid_t pid))
{
    char pattern[64];
    snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/children", pid);
    glob_t lists;
    if (!visit(pid) || glob(pattern, GLOB_NOSORT, NULL, &lists) != 0)
        return false;
    bool visited = true;
    char *word = NULL;
    size_t room = 0;
    for (size_t i = 0; visited && i < lists.gl_pathc; i++) {
        FILE *list = fopen(lists.gl_pathv[i], "re");
        visited = list != NULL;
        while (visited && getdelim(&word, &room, ' ', list) > 1)
            visited = visit_from((pid_t)strtol(word, NULL, 10), visit);
        if (list)
            fclose(list);
    }
    free(word);
    globfree(&lists);
    return visited;
}

int nameless_open(pid_t pid, unsigned long start)
{
    static bool tried, gathered;
    if (!tried) {
        tried = true;
        gathered = shim_dumped() && visit_from(shim_dumped(), gather_descriptors) &&
                   visit_from(shim_dumped(), gather_mappings);
    }
    for (const struct mapping *it = mappings; gathered && it; it = it->next)
        if (it->pid == pid && it->start == start)
            return fcntl(it->file->fd, F_DUPFD_CLOEXEC, 0);
    return -1;
}

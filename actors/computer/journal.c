#include "actors/computer/journal.h"

#include <errno.h>
#include <sys/mman.h>

#include "actors/runtime/files/file.h"

struct journal *journal;
static const char *run_folder;

bool journal_open(const char *folder, struct error *err)
{
    run_folder = folder;
    AUTO_FREE char *path = journal_path("journal");
    AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    /* With its room taken now, a disk that fills later cannot fail a store. */
    if (fd < 0 || (errno = posix_fallocate(fd, 0, sizeof(*journal))) != 0)
        return error_errno(err, "write %s", path);
    journal = mmap(NULL, sizeof(*journal), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return journal != MAP_FAILED || error_errno(err, "map %s", path);
}

const char *journal_folder(void)
{
    return run_folder;
}

const char *journal_computer_id(void)
{
    const char *slash = strrchr(run_folder, '/');
    return slash ? slash + 1 : run_folder;
}

char *journal_path(const char *name)
{
    return xformat("%s/%s", run_folder, name);
}

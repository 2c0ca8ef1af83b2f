#include "tests/faults/cue.h"

#include <err.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"

#define OFFERED "offered"
#define GATE_POLL_US 3000

static struct cue *map(const char *path, int flags)
{
    AUTO_FD int fd = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    if (fd < 0 || ftruncate(fd, sizeof(struct cue)) < 0)
        err(EXIT_FAILURE, "%s", path);
    struct cue *cue = mmap(NULL, sizeof(*cue), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (cue == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    return cue;
}

struct cue *cue_offer(const char *cue_folder)
{
    AUTO_FREE char *path = xformat("%s/" OFFERED, cue_folder);
    unlink(path);
    struct cue *cue = map(path, O_CREAT | O_EXCL);
    cue->fault = CUE_NO_FAULT;
    return cue;
}

struct cue *cue_take(const char *folder)
{
    const char *cues = environment_text(CUE_FOLDER_VARIABLE);
    AUTO_FREE char *offered = xformat("%s/" OFFERED, cues);
    AUTO_FREE char *path = xformat("%s/%s", cues, basename(folder));
    if (!file_exists(AT_FDCWD, path))
        rename(offered, path);
    struct cue *cue = map(path, 0);
    if (!*cue->folder)
        snprintf(cue->folder, sizeof(cue->folder), "%s", folder);
    return cue;
}

void cue_close(struct cue *cue)
{
    munmap(cue, sizeof(*cue));
}

const char *cue_computer_id(const struct cue *cue)
{
    return basename(cue->folder);
}

const struct fault *cue_fault(const struct cue *cue)
{
    static const struct fault none = {"none"};
    return cue->fault == CUE_NO_FAULT ? &none : catalogue_at((size_t)cue->fault);
}

bool cue_fire(struct cue *cue)
{
    if (cue->fired || cue->phase < cue->fault_phase || cue->spared-- > 0)
        return false;
    cue->fired = cue->phase;
    return true;
}

void cue_pass_gate(struct cue *cue, enum phase phase)
{
    if (cue->gate != phase || cue->phase != phase || cue->spared-- > 0)
        return;
    cue->at_gate = true;
    while (cue->gate == phase)
        usleep(GATE_POLL_US);
}

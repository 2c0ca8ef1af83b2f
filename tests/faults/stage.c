#include "tests/faults/stage.h"

#include <err.h>
#include <unistd.h>

#include "actors/runtime/file.h"
#include "actors/runtime/places.h"
#include "actors/runtime/tree.h"

#define INNER "libexec/carrel/"

/* The actor must be on the stage, to find the stand-in helper. The helper must not be: it finds the
 * guest in the build. */
#define REAL_ACTOR "carrel-actor.real"
#define REAL_HELPER BUILD_FOLDER "/" INNER "carrel-helper"

/* Not under TMPDIR, which may be too long for sockets. */
static char stage[] = "/tmp/carrel-faults-XXXXXX";

static bool copy_in(const char *from, const char *name, struct error *fault)
{
    AUTO_FD int fd = open(from, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *path = stage_path(name);
    return fd >= 0 ? tree_copy_file(fd, AT_FDCWD, path, 0755, fault)
                   : error_errno(fault, "read %s", from);
}

void stage_make(void)
{
    if (!mkdtemp(stage))
        err(EXIT_FAILURE, "%s", stage);
    struct error fault;
    AUTO_FREE char *inner = stage_path(INNER);
    if (file_make_folders(AT_FDCWD, inner, 0700, &fault) &&
        copy_in(BUILD_FOLDER "/carrel", "carrel", &fault) &&
        copy_in(BUILD_FOLDER "/" INNER "carrel-actor", INNER REAL_ACTOR, &fault) &&
        copy_in("/proc/self/exe", INNER "carrel-actor", &fault) &&
        copy_in("/proc/self/exe", INNER "carrel-helper", &fault))
        return;
    stage_remove();
    errx(EXIT_FAILURE, "%s", fault.text);
}

void stage_remove(void)
{
    file_remove_tree(AT_FDCWD, stage, NULL);
}

char *stage_path(const char *name)
{
    return xformat("%s/%s", stage, name);
}

_Noreturn static void become(const char *program, char **argv)
{
    execv(program, argv);
    err(EXIT_FAILURE, "%s", program);
}

void stage_become_actor(char **argv)
{
    become(places_program(REAL_ACTOR), argv);
}

void stage_become_helper(char **argv)
{
    become(REAL_HELPER, argv);
}

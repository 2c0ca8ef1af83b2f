#include "tests/faults/stage.h"

#include <err.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/tree.h"
#include "proto/text.h"

#define INNER "libexec/carrel/"

/* The actor must be on the stage, to find the stand-in helper. The helper is only linked there, so
 * that it finds the guest in the build. */
#define REAL_ACTOR "carrel-actor.real"
#define REAL_HELPER "carrel-helper.real"

/* Not under TMPDIR, which may be too long for sockets. */
static char stage[] = "/tmp/carrel-faults-XXXXXX";

static bool copy_in(const char *from, const char *name, struct error *fault)
{
    AUTO_FD int fd = open(from, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *path = stage_path(name);
    return fd >= 0 ? tree_copy_file(fd, AT_FDCWD, path, 0755, fault)
                   : error_errno(fault, "read %s", from);
}

/* All but the actor and the helper keep their names. */
static bool link_programs(const char *build, struct error *fault)
{
    AUTO_FREE char *inner = xformat("%s/" INNER, build);
    AUTO_WORDS struct words names = {0};
    if (!file_list(AT_FDCWD, inner, &names, fault))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *from = xformat("%s%s", inner, name);
        AUTO_FREE char *to =
            xformat("%s/" INNER "%s", stage, text_is(name, "carrel-helper") ? REAL_HELPER : name);
        if (text_is(name, "carrel-http")) { /* it too must find the stand-ins */
            if (!copy_in(from, INNER "carrel-http", fault))
                return false;
        } else if (!text_is(name, "carrel-actor") && symlink(from, to) < 0) {
            return error_errno(fault, "write %s", to);
        }
    }
    return true;
}

void stage_make(const char *build)
{
    AUTO_FREE char *real = realpath(build, NULL);
    if (!real || !mkdtemp(stage))
        err(EXIT_FAILURE, "%s", real ? stage : build);
    struct error fault;
    AUTO_FREE char *inner = stage_path(INNER);
    AUTO_FREE char *server = xformat("%s/carrel", real);
    AUTO_FREE char *actor = xformat("%s/" INNER "carrel-actor", real);
    if (file_make_folders(AT_FDCWD, inner, 0700, &fault) && link_programs(real, &fault) &&
        copy_in(server, "carrel", &fault) && copy_in(actor, INNER REAL_ACTOR, &fault) &&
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
    become(places_program(REAL_HELPER), argv);
}

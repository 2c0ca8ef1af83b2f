/* A bundle's tar archive: whatever is unpacked stays in its folder, and passes the walk of one. */
#include <err.h>
#include <linux/landlock.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actors/runtime/files/archive.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree.h"
#include "proto/limits.h"
#include "tests/fuzz/fuzz.h"

#define OUTER "unpacked"
#define INNER OUTER "/inner"

/* An input that did get out of its folder must not reach the host's files, so this process can
 * change nothing outside its working folder. */
static void confine(void)
{
    const uint64_t changes = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                             LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                             LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM;
    const struct landlock_ruleset_attr handled = {.handled_access_fs = changes};
    AUTO_FD int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
    AUTO_FD int here = open(".", O_PATH | O_CLOEXEC);
    const struct landlock_path_beneath_attr allowed = {.allowed_access = changes,
                                                       .parent_fd = here};
    if (syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &allowed, 0) < 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        syscall(SYS_landlock_restrict_self, rules, 0) < 0) {
        warn("not run: it needs Landlock");
        _exit(EXIT_SUCCESS);
    }
    /* A few bytes can stand for a gigabyte. */
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4 * MIB, 4 * MIB});
}

static bool accept_entry(UNUSED void *arg, UNUSED const struct tree_entry *entry,
                         UNUSED struct error *fault)
{
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool confined;
    if (!confined)
        confine();
    confined = true;

    struct error fault;
    AUTO_FD int input = memfd_create("archive", MFD_CLOEXEC);
    bool prepared = fd_write_all(input, data, size) && lseek(input, 0, SEEK_SET) == 0 &&
                    file_remove_tree(AT_FDCWD, OUTER, &fault) &&
                    file_make_folders(AT_FDCWD, INNER, 0700, &fault);
    assert(prepared);
    AUTO_FD int folder = open(INNER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (archive_unpack(input, folder, &fault) &&
        !tree_walk(folder, NULL, accept_entry, NULL, &fault))
        errx(EXIT_FAILURE, "it was unpacked, but %s", fault.text);
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, OUTER, &names, NULL);
    assert(names.count == 1);
    return 0;
}

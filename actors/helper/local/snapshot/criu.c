#include "actors/helper/local/snapshot/criu.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/image/fingerprint.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/local/builder.h"
#include "actors/helper/local/kernel.h"
#include "actors/helper/local/snapshot/places.h"
#include "actors/helper/local/store.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/process.h"
#include "actors/runtime/terminal/terminal.h"
#include "proto/limits.h"
#include "proto/text.h"

#if defined(__x86_64__)
#define MULTIARCH "x86_64-linux-gnu"
#else
#define MULTIARCH "aarch64-linux-gnu"
#endif

#define LEAST_PATIENCE_MS 20000
#define SLOWEST_BYTES_PER_SECOND (20 * MIB)
#define LAST_CHANCE_MS 5000
#define AFTERMATH_MS 250
#define DUMP_TRIES 6
#define FIRST_PAUSE_MS 50 /* each is twice the last */
#define MOST_CAUSES 3
#define HARMLESS_ERROR "Can't setup RLIMIT_NOFILE for self"

static struct {
    struct stack stack;
    char *files; /* on the host: its layer, or the program */
    struct words command;
} criu;

/* The layer has its own C library, which may be newer than the host's. */
static bool use_layer(struct error *err)
{
    const char *files = criu.stack.files.items[0];
    AUTO_WORDS struct words names = {0};
    AUTO_FREE char *libraries = xformat("%s/usr/lib/" MULTIARCH, files);
    file_list(AT_FDCWD, libraries, &names, err);
    for (size_t i = 0; i < names.count; i++) {
        if (!text_starts(names.items[i], "ld-linux"))
            continue;
        criu.files = xstrdup(files);
        words_format(&criu.command, FREEZER_CRIU "/usr/lib/" MULTIARCH "/%s", names.items[i]);
        words_add(&criu.command, "--inhibit-cache", "--library-path",
                  (FREEZER_CRIU "/usr/lib/" MULTIARCH), (FREEZER_CRIU "/usr/sbin/criu"));
        return true;
    }
    return error_set(err, ERROR_FAILED, "the cached CRIU has no loader; run `carrelctl prune`");
}

bool criu_open(bool may_fetch, struct error *err)
{
    const char *named = setting_text(CARREL_CRIU);
    if (criu.files)
        return true;
    if (named && (named[0] != '/' || access(named, X_OK) < 0))
        return error_set(err, ERROR_UNAVAILABLE,
                         "CARREL_CRIU is \"%s\", which is not the absolute path of a program",
                         named);
    if (named) {
        criu.files = xstrdup(named);
        words_add(&criu.command, FREEZER_CRIU);
        return true;
    }
    if (builder_get_criu(may_fetch, &criu.stack, err) && use_layer(err))
        return true;
    criu_close();
    return false;
}

void criu_close(void)
{
    builder_let_go(&criu.stack);
    words_free(&criu.command);
    free(TAKE(criu.files));
}

void criu_describe_file(struct buf *facts, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    buf_format(facts, "%ju %jd.%ld ", (uintmax_t)status.st_ino, (intmax_t)status.st_ctim.tv_sec,
               status.st_ctim.tv_nsec);
}

/* A CRIU that was pruned and fetched again is the same while its files are. */
static void describe_folder(struct buf *facts, const char *path)
{
    struct fingerprint fingerprint;
    fingerprint_take(path, true, &fingerprint);
    buf_format(facts, "%s ", fingerprint.whole);
}

void criu_describe_host(struct buf *facts)
{
    AUTO_FREE char *boot = kernel_read("/proc/sys/kernel/random", "boot_id");
    AUTO_FREE char *guest = places_program("guest"), *freezer = places_program("freezer");
    buf_format(facts, "%s ", boot);
    (criu.stack.files.count ? describe_folder : criu_describe_file)(facts, criu.files);
    describe_folder(facts, guest);
    describe_folder(facts, freezer);
}

int64_t criu_limit_ms(int64_t bytes)
{
    return LEAST_PATIENCE_MS + bytes * 1000 / (int64_t)SLOWEST_BYTES_PER_SECOND;
}

int criu_status_of_init(int status)
{
    return WIFEXITED(status) && WEXITSTATUS(status) > FREEZER_SIGNAL_BASE
               ? WEXITSTATUS(status) - FREEZER_SIGNAL_BASE
               : status;
}

char *criu_last_words(const struct output *complaints)
{
    char *line = text_last_line(buf_text(&complaints->kept));
    if (strstr(line, HARMLESS_ERROR))
        *line = '\0';
    return line;
}

/* CRIU's own lines are "Error (FILE:LINE): TEXT", and the first is nearest to the cause. */
char *criu_cause(const struct output *complaints)
{
    AUTO_FREE char *copy = xstrdup(buf_text(&complaints->kept));
    AUTO_WORDS struct words causes = {0};
    const char *ours = strstr(copy, CAUSE_MARK);
    if (ours)
        words_format(&causes, "%.*s", (int)strcspn(ours + strlen(CAUSE_MARK), "\n"),
                     ours + strlen(CAUSE_MARK));
    for (char *rest = copy, *line;
         !ours && causes.count < MOST_CAUSES && (line = strsep(&rest, "\n"));) {
        const char *error = strstr(line, "Error ("), *text = error ? strstr(error, "): ") : NULL;
        if (text && !strstr(text, HARMLESS_ERROR))
            words_format(&causes, "%s%.300s",
                         causes.count ? "" : "CRIU says: ", text + strlen("): "));
    }
    AUTO_FREE char *cause =
        causes.count ? words_join(words_list(&causes), "; ") : criu_last_words(complaints);
    struct buf printable = {0};
    terminal_escape(&printable, cause, strlen(cause), false);
    return buf_take(&printable);
}

struct setting_out {
    char *freezer, *image;
    struct words argv;
    struct sandbox_spec spec;
};

static void setting_out_free(struct setting_out *out)
{
    free(out->freezer);
    free(out->image);
    words_free(&out->argv);
}

#define AUTO_SETTING_OUT __attribute__((cleanup(setting_out_free)))

/* `pid` is NULL for a restore. */
static void set_out(struct setting_out *out, const char *folder, const char *pid)
{
    static const char *const env[] = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL};
    out->freezer = places_program("freezer");
    out->image = xformat("%s/image", folder);
    words_add(&out->argv, FREEZER_PROGRAM, pid ? "dump" : "restore", pid);
    words_add_list(&out->argv, words_list(&criu.command));
    out->spec.argv = words_list(&out->argv);
    out->spec.env = env;
    out->spec.power = SANDBOX_CRIU;
    out->spec.rootfs = (struct rootfs){
        .keeps_proc = pid != NULL,
        .mounts = {{.target = "/run", .options = "mode=755"},
                   {.target = FREEZER_FOLDER, .source = out->freezer},
                   {.target = FREEZER_CRIU, .source = criu.files},
                   {.target = FREEZER_IMAGE, .source = out->image, .writable = pid != NULL}}};
}

pid_t criu_restore(const struct sandbox_spec *computer, const char *folder, struct error *err)
{
    AUTO_SETTING_OUT struct setting_out out = {.spec = *computer};
    out.spec.beside = &computer->rootfs;
    set_out(&out, folder, NULL);
    return sandbox_spawn(&out.spec, err);
}

/* The cache has one copy of the kernel's facts, after a description of the host that they fit. */
static void share_kernel_facts(const char *image, bool from_cache)
{
    AUTO_BUF struct buf host = {0}, cached = {0};
    AUTO_FREE char *in_cache = store_path("layers", ".kernel");
    AUTO_FREE char *in_image = xformat("%s/" IMAGE_KERNEL_FACTS, image);
    criu_describe_host(&host);
    bool fits = file_read(AT_FDCWD, in_cache, MIB, &cached, NULL) &&
                text_starts(buf_text(&cached), host.data);
    if (from_cache && fits)
        file_write(AT_FDCWD, in_image, cached.data + host.size, cached.size - host.size, 0644,
                   NULL);
    else if (!from_cache && !fits && file_read(AT_FDCWD, in_image, MIB, &host, NULL))
        file_write(AT_FDCWD, in_cache, host.data, host.size, 0600, NULL);
}

/* Gives the memory that they have. */
static int64_t list_sandbox(pid_t init, struct process_list *list)
{
    int64_t bytes = 0;
    process_list_read(list);
    process_choose(list, init);
    process_choose_descendants(list);
    for (const struct process *it = list->items; it < list->items + list->count; it++)
        bytes += it->chosen ? it->resident_bytes : 0;
    return bytes;
}

struct dump {
    struct child_watch process;
    struct output complaints;
    int status;
};

static void on_dump_exit(void *arg, int status)
{
    ((struct dump *)arg)->status = status;
}

/* CRIU runs code of its own inside each process, and only CRIU can take that out again. So nothing
 * short of the computer's end interrupts it, and one that is late is first woken, in case it was
 * stopped. Gives whether it ended in time. */
static bool await_dump(struct dump *dump, int64_t limit_ms)
{
    pid_t group = dump->process.pid;
    lifeline_wait_readable(-1, &dump->process, limit_ms, NULL);
    if (dump->process.pid) {
        kill(-group, SIGCONT);
        lifeline_wait_readable(-1, &dump->process, LAST_CHANCE_MS, NULL);
    }
    bool ended = !dump->process.pid;
    if (!ended || dump->status != 0)
        kill(-group, SIGKILL);
    while (dump->process.pid)
        loop_turn();
    return ended;
}

static void let_run(int64_t ms)
{
    lifeline_wait_readable(-1, &(struct child_watch){.pid = -1}, ms, NULL);
}

/* A process that CRIU was in the middle of crashes as soon as it runs again. */
static void look_for_harm(const struct process_list *before)
{
    let_run(AFTERMATH_MS);
    for (const struct process *was = before->items; was < before->items + before->count; was++) {
        struct process is;
        if (was->chosen && !(process_read(was->pid, &is) && is.start_ticks == was->start_ticks))
            lifeline_cut("CRIU was killed in a snapshot, and %s did not outlive that", was->name);
    }
}

static bool dump_once(pid_t init, const char *folder, struct error *err)
{
    AUTO_SETTING_OUT struct setting_out out = {0};
    AUTO_FREE char *number = xformat("%d", init);
    AUTO_FD int pidfd = (int)syscall(SYS_pidfd_open, init, 0);
    struct dump dump = {.status = -1};
    set_out(&out, folder, number);
    /* It stays ours, so that we may remove what root inside writes. The folder above is private. */
    if (pidfd < 0 || mkdir(out.image, 0) < 0 || chmod(out.image, 0777) < 0)
        return error_errno(err, "make %s", out.image);
    share_kernel_facts(out.image, true);
    if (!output_open(&dump.complaints, false, err))
        return false;
    out.spec.fds[0] = -1;
    out.spec.fds[1] = out.spec.fds[2] = dump.complaints.write_fd;
    out.spec.fd_count = 3;
    AUTO_PROCESSES struct process_list before = {0};
    int64_t limit_ms = criu_limit_ms(list_sandbox(init, &before));
    pid_t pid = sandbox_visit(pidfd, &out.spec, err);
    bool ran = pid > 0 && (child_watch(&dump.process, pid, on_dump_exit, &dump) ||
                           error_errno(err, "watch CRIU"));
    bool ended = ran && await_dump(&dump, limit_ms);
    output_close(&dump.complaints);
    AUTO_FREE char *cause = criu_cause(&dump.complaints);
    output_free(&dump.complaints);
    if (ran && WIFSIGNALED(dump.status))
        look_for_harm(&before);
    if (!ran || !lifeline_check(err))
        return false;
    if (!ended)
        return error_set(err, ERROR_FAILED, "CRIU had not ended after %lld s",
                         (long long)limit_ms / 1000);
    if (WIFSIGNALED(dump.status) || (dump.status != 0 && !*cause))
        return error_set(err, ERROR_FAILED, "CRIU %s", child_ending(dump.status).text);
    if (dump.status != 0)
        return error_set(err, ERROR_FAILED, "%s", cause);
    share_kernel_facts(out.image, false);
    return true;
}

bool criu_dump(pid_t init, const char *folder, struct error *err)
{
    AUTO_FREE char *image = xformat("%s/image", folder);
    for (int tries = 1; !dump_once(init, folder, err); tries++) {
        if (tries == DUMP_TRIES || !text_is(err->text, CAUSE_IN_TRANSIT))
            return false;
        let_run(FIRST_PAUSE_MS << (tries - 1));
        if (!lifeline_check(err) || !file_remove_tree(AT_FDCWD, image, err))
            return false;
    }
    return true;
}

#include "actors/helper/local/systemd.h"

#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/process/job.h"
#include "proto/text.h"

#define ANSWER_TIMEOUT_MS 30000

bool systemd_is_running(void)
{
    return file_exists(AT_FDCWD, "/run/systemd/system");
}

/* Gives the last line that the command printed, or NULL. */
static char *ask(const struct words *argv, struct error *err)
{
    AUTO_WORDS struct words env = {0};
    words_format(&env, "XDG_RUNTIME_DIR=/run/user/%u", geteuid());
    struct job_spec spec = {.child = {.argv = words_list(argv),
                                      .env = words_list(&env),
                                      .clean_env = true,
                                      .death_signal = SIGKILL},
                            .timeout_ms = ANSWER_TIMEOUT_MS};
    struct job_result result;
    if (!job_run(&spec, &result, err))
        return NULL;
    bool answered = job_succeeded(&result);
    AUTO_FREE char *line = text_last_line(buf_text(answered ? &result.out : &result.err));
    if (!answered)
        error_fill(err, ERROR_FAILED, "%s %s: %s", argv->items[0], child_ending(result.status).text,
                   line);
    job_result_free(&result);
    return answered ? TAKE(line) : NULL;
}

static const char *manager(bool user)
{
    return user ? "--user" : "--system";
}

char *systemd_property(bool user, const char *unit, const char *name)
{
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, "/bin/systemctl", manager(user), "show", "--value", "-p", name, "--", unit);
    char *value = ask(&argv, NULL);
    return value ? value : xstrdup("");
}

/* systemd-run would do this only for a program that it starts. */
bool systemd_enter_scope(bool user, const char *scope, const char *slice, struct error *err)
{
    AUTO_FREE char *pid = xformat("%d", getpid());
    AUTO_WORDS struct words call = {0};
    words_add(&call, "/usr/bin/busctl", manager(user), "--allow-interactive-authorization=no", "--",
              "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
              "org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))", scope,
              "fail", slice ? "6" : "5");
    words_add(&call, "Description", "s", "A computer of carrel");
    words_add(&call, "PIDs", "au", "1", pid);
    words_add(&call, "Delegate", "b", "true");
    words_add(&call, "TasksMax", "t", "18446744073709551615"); /* CARREL_MAX_PROCESSES decides */
    words_add(&call, "CollectMode", "s", "inactive-or-failed");
    if (slice)
        words_add(&call, "Slice", "s", slice);
    words_add(&call, "0");
    AUTO_FREE char *job = ask(&call, err);

    /* The call has only queued a job. This joins that job, and so waits for it. */
    AUTO_WORDS struct words wait = {0};
    words_add(&wait, "/bin/systemctl", manager(user), "--no-ask-password", "start", scope);
    AUTO_FREE char *done = job ? ask(&wait, err) : NULL;
    return done != NULL;
}

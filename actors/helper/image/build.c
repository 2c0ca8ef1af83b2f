#include "actors/helper/image/build.h"

#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/image/gate.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/output.h"
#include "actors/helper/progress.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/process/child.h"

struct build {
    const struct base *base;
    build_start_fn *start;
    void *arg;
    struct gate gate;
    struct output log;
    struct output captured; /* the stdout of a step that feeds the next */
    int repeats;            /* that reviews have asked for */
};

static bool fail_step(const struct build *build, const struct step *step, const char *cause,
                      struct error *err)
{
    const char *log = buf_text(&build->log.kept);
    bool full = strstr(log, "No space left on device") || strstr(log, "enough free space") ||
                strstr(log, "Disk quota exceeded");
    if (!full && step->explain && step->explain(step, build->base, log, err))
        return false;
    const char *hint = full ? "The disk is full: free some, run `carrelctl prune`, or move "
                              "CARREL_CACHE_DIR."
                            : step->hint;
    return error_set(err, full ? ERROR_RESOURCE : ERROR_FAILED, "%s failed on %s: %s.%s%s",
                     step->label, build->base->name, cause, hint ? " " : "", hint ? hint : "");
}

static bool open_input(struct build *build, const struct step *step, int *fd, struct error *err)
{
    if (!step->feed) {
        *fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
        return *fd >= 0 || error_errno(err, "open /dev/null");
    }
    AUTO_BUF struct buf input = {0};
    struct error problem;
    if (!step->feed(&build->captured.kept, &input, &problem))
        return fail_step(build, step, problem.text, err);
    *fd = fd_from_bytes(input.data, input.size);
    return *fd >= 0 || error_errno(err, "hold the input of a build step");
}

static bool run_step(struct build *build, const struct step *step, bool capture, struct error *err)
{
    progress_phase("%s", step->label);
    AUTO_FD int input_fd = -1;
    if (!lifeline_check(err) || !open_input(build, step, &input_fd, err))
        return false;
    output_free(&build->log);
    output_free(&build->captured);
    if (!output_open(&build->log, true, err) ||
        (capture && !output_open(&build->captured, false, err)))
        return false;

    AUTO_WORDS struct words env = {0};
    words_add(&env, "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
              step->download ? "HOME=/tmp" : "HOME=/root", "LC_ALL=C.UTF-8",
              "DEBIAN_FRONTEND=noninteractive");
    if (step->download)
        gate_add_environment(&build->gate, &env);
    int fds[] = {input_fd, (capture ? &build->captured : &build->log)->write_fd,
                 build->log.write_fd};
    int status = -1;
    pid_t pid = build->start(build->arg, step, words_list(&env), fds, err);
    if (pid < 0 || !lifeline_wait_child(pid, &status, err))
        return false;
    output_close(&build->log);
    output_close(&build->captured);
    if (status == 0)
        return true;
    if (step->review && WIFEXITED(status) && WEXITSTATUS(status) == REVIEW_AGAIN)
        return ++build->repeats <= LIMIT_BUILD_REVIEWS ||
               error_set(err, ERROR_FAILED, "%s had not ended after %d rounds.", step->label,
                         LIMIT_BUILD_REVIEWS);
    AUTO_FREE char *said = output_cause(&build->log);
    AUTO_FREE char *cause =
        xformat("%s%sit %s", said, *said ? "; " : "", child_ending(status).text);
    return fail_step(build, step, strstr(buf_text(&build->log.kept), "E: ") ? said : cause, err);
}

bool build_layer(const struct layer *layer, const struct base *base, build_start_fn *start,
                 void *arg, struct error *err)
{
    struct build build = {.base = base, .start = start, .arg = arg};
    bool built = gate_open(&build.gate, layer, base, err);
    for (size_t i = 0; built && i < layer->step_count;) {
        int repeats = build.repeats;
        built = run_step(&build, &layer->steps[i],
                         i + 1 < layer->step_count && layer->steps[i + 1].feed, err);
        i = build.repeats > repeats ? i - 1 : i + 1;
    }
    gate_close(&build.gate);
    output_free(&build.log);
    output_free(&build.captured);
    return built;
}

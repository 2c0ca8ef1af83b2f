#include "actors/runtime/process/job.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"

#define LINGER_MS 1000

struct stream {
    struct job *job;
    struct watch watch;
    struct buf *kept;
    int fd;
};

struct job {
    struct child_watch child;
    struct stream streams[2];
    struct timer deadline;
    struct job_result result;
    size_t output_limit;
    bool keep_tail;
    void (*kill_group)(pid_t leader);
    job_done_fn *done;
    void *arg;
};

static void close_stream(struct stream *stream)
{
    watch_stop(&stream->watch);
    fd_close(&stream->fd);
}

/* A stream that children of an ended command still write to. */
struct leftover {
    struct watch watch;
    int fd;
};

static void on_leftover_output(void *arg)
{
    struct leftover *leftover = arg;
    char bytes[16 * KIB];
    ssize_t got = read(leftover->fd, bytes, sizeof(bytes));
    if (got > 0 || (got < 0 && errno == EAGAIN))
        return;
    watch_stop(&leftover->watch);
    fd_close(&leftover->fd);
    free(leftover);
}

/* To close it would end those children at their next output. */
static void abandon_stream(struct stream *stream)
{
    watch_stop(&stream->watch);
    if (stream->fd < 0)
        return;
    struct leftover *leftover = xalloc(sizeof(*leftover));
    leftover->fd = fd_take(&stream->fd);
    watch_start(&leftover->watch, leftover->fd, EV_READ, on_leftover_output, leftover);
}

static void finish(void *arg)
{
    struct job *job = arg;
    timer_stop(&job->deadline);
    abandon_stream(&job->streams[0]);
    abandon_stream(&job->streams[1]);
    if (job->done)
        job->done(job->arg, &job->result);
    job_result_free(&job->result);
    free(job);
}

static bool is_over(const struct job *job)
{
    return job->child.pid == 0 && job->streams[0].fd < 0 && job->streams[1].fd < 0;
}

static void on_output(void *arg)
{
    struct stream *stream = arg;
    struct job *job = stream->job;
    char bytes[16 * KIB];
    ssize_t got = read(stream->fd, bytes, sizeof(bytes));
    if (got > 0) {
        size_t room = job->output_limit - stream->kept->size;
        job->result.truncated |= (size_t)got > room;
        if (job->keep_tail)
            buf_add_tail(stream->kept, bytes, (size_t)got, job->output_limit);
        else
            buf_add(stream->kept, bytes, MIN((size_t)got, room));
    } else if (got == 0 || errno != EAGAIN) {
        close_stream(stream);
        if (is_over(job))
            finish(job);
    }
}

static void on_exit_status(void *arg, int status)
{
    struct job *job = arg;
    job->result.status = status;
    if (is_over(job))
        finish(job);
    else
        timer_start(&job->deadline, LINGER_MS, finish, job);
}

static void kill_group(const struct job *job)
{
    /* Until the command is reaped, its pid cannot name another's group. */
    if (job->child.pid != 0 && job->kill_group)
        job->kill_group(job->child.pid);
    else if (job->child.pid != 0)
        kill(-job->child.pid, SIGKILL);
}

static void on_deadline(void *arg)
{
    struct job *job = arg;
    job->result.timed_out = true;
    kill_group(job);
}

static void open_stream(struct job *job, size_t index, int fd, struct buf *kept)
{
    struct stream *stream = &job->streams[index];
    *stream = (struct stream){.job = job, .kept = kept, .fd = fd};
    fd_set_nonblocking(fd);
    watch_start(&stream->watch, fd, EV_READ, on_output, stream);
}

struct job *job_start(const struct job_spec *spec, job_done_fn *done, void *arg, struct error *err)
{
    AUTO_FD int out_fd = -1, out_write_fd = -1, err_fd = -1, err_write_fd = -1;
    if (!fd_pipe(&out_fd, &out_write_fd, err) || !fd_pipe(&err_fd, &err_write_fd, err))
        return NULL;
    struct child_spec child = spec->child;
    child.fds[0] = child.fd_count > 0 ? child.fds[0] : -1;
    child.fds[1] = out_write_fd;
    child.fds[2] = err_write_fd;
    child.fd_count = MAX(child.fd_count, 3);
    child.new_session = true;
    pid_t pid = child_spawn(&child, err);
    if (pid < 0)
        return NULL;

    AUTO_FREE struct job *job = xalloc(sizeof(*job));
    if (!child_watch(&job->child, pid, on_exit_status, job)) {
        error_fill_errno(err, "watch %s", child.argv[0]);
        kill(-pid, SIGKILL);
        waitpid(pid, NULL, 0);
        return NULL;
    }
    job->output_limit = spec->output_limit ? spec->output_limit : MIB;
    job->keep_tail = spec->keep_tail;
    job->kill_group = spec->kill_group;
    job->done = done;
    job->arg = arg;
    open_stream(job, 0, fd_take(&out_fd), &job->result.out);
    open_stream(job, 1, fd_take(&err_fd), &job->result.err);
    if (spec->timeout_ms > 0)
        timer_start(&job->deadline, spec->timeout_ms, on_deadline, job);
    return TAKE(job);
}

void job_terminate(struct job *job)
{
    child_signal(&job->child, SIGTERM);
}

void job_cancel(struct job *job)
{
    job->done = NULL;
    kill_group(job);
}

struct awaited {
    struct job_result *result;
    bool over;
};

static void keep_result(void *arg, struct job_result *result)
{
    struct awaited *awaited = arg;
    *awaited->result = *result;
    *result = (struct job_result){0};
    awaited->over = true;
}

bool job_run(const struct job_spec *spec, struct job_result *result, struct error *err)
{
    struct awaited awaited = {.result = result};
    *result = (struct job_result){.status = -1};
    if (!job_start(spec, keep_result, &awaited, err))
        return false;
    while (!awaited.over)
        loop_turn();
    return true;
}

json_t *job_run_for_json(const struct job_spec *spec, struct error *err)
{
    struct job_result result;
    if (!job_run(spec, &result, err))
        return NULL;
    json_auto_t *line = json_parse(result.out.data, result.out.size);
    job_result_free(&result);
    if (json_is_object(line))
        return json_incref(line);
    return error_null(err, ERROR_FAILED, "%s %s", basename(spec->child.argv[0]),
                      child_ending(result.status).text);
}

bool job_succeeded(const struct job_result *result)
{
    return result->status == 0 && !result->timed_out;
}

void job_result_free(struct job_result *result)
{
    buf_free(&result->out);
    buf_free(&result->err);
}

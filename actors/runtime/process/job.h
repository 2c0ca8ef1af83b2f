/* A command run to its end on the event loop, with a time limit and bounded output. */
#pragma once

#include "actors/runtime/process/child.h"
#include "proto/json.h"

struct job;

struct job_result {
    int status; /* as from waitpid */
    bool timed_out, truncated;
    struct buf out, err;
};

struct job_spec {
    /* The job sets descriptors 1 and 2, and gives the command a session of its own. */
    struct child_spec child;
    int64_t timeout_ms;               /* then its process group is killed; 0 for no limit */
    size_t output_limit;              /* for each stream; 0 for 1 MiB */
    void (*kill_group)(pid_t leader); /* for one that we may not signal ourselves; else NULL */
    bool keep_tail;                   /* keep the end of a long stream, not its start */
};

/* The result is lent, and the job is gone once this returns. */
typedef void job_done_fn(void *arg, struct job_result *result);

/* NULL if the command cannot start. Otherwise `done` is called once, later, unless the job is
 * cancelled. Children that outlive the command are left alone. What they write within a
 * second is kept, and the rest is dropped. */
struct job *job_start(const struct job_spec *spec, job_done_fn *done, void *arg, struct error *err);

/* Asks the command to stop, by SIGTERM. It then ends as usual. */
void job_terminate(struct job *job);

/* Kills the process group. The job reaps the command and frees itself. */
void job_cancel(struct job *job);

/* Turns the loop until the job ends. Not for use inside a callback. False if it cannot start;
 * otherwise the caller frees the result. */
bool job_run(const struct job_spec *spec, struct job_result *result, struct error *err);

/* The same for one of carrel's programs that print a JSON object. Gives that as a new value,
 * whatever the exit status; or NULL, with how the program ended. */
json_t *job_run_for_json(const struct job_spec *spec, struct error *err);

bool job_succeeded(const struct job_result *result);
void job_result_free(struct job_result *result);

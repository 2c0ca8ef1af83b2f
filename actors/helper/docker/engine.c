#include "actors/helper/docker/engine.h"

#include <signal.h>
#include <unistd.h>

#include "actors/helper/lifeline.h"
#include "actors/helper/output.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/job.h"
#include "proto/limits.h"
#include "proto/text.h"

#define COMMAND_VARIABLE "REA_DOCKER_COMMAND"
#define LIMIT_ENGINE_ANSWER_BYTES (16 * MIB)

static const char *const choosers[] = {
    COMMAND_VARIABLE,       "DOCKER_HOST", "DOCKER_CONTEXT",    "DOCKER_CONFIG",
    "DOCKER_CERT_PATH",     "DOCKER_TLS",  "DOCKER_TLS_VERIFY", "CONTAINER_HOST",
    "CONTAINER_CONNECTION", NULL};

static struct {
    char *command;
    struct words env;
} engine;

static char *command_on_path(void)
{
    char *docker = child_find("docker");
    return docker ? docker : child_find("podman");
}

/* A snap has a home of its own. */
static json_t *current_context(const char *command)
{
    const char *folder = environment_text("DOCKER_CONFIG");
    const char *own_home = text_ends(command, "/snap/bin/docker") ? "/snap/docker/current" : "";
    AUTO_FREE char *path = folder ? xformat("%s/config.json", folder)
                                  : xformat("%s%s/.docker/config.json", places_home(), own_home);
    json_auto_t *config = file_read_json(AT_FDCWD, path, NULL);
    const char *name = json_get_text(config, "currentContext", "");
    return json_text(*name ? name : "default");
}

json_t *engine_address(void)
{
    json_t *address = json_object();
    for (const char *const *name = choosers; *name; name++)
        if (environment_text(*name))
            JSON_PUT(address, {*name, json_text(environment_text(*name))});
    AUTO_FREE char *found = setting_text(REA_DOCKER_COMMAND) ? NULL : command_on_path();
    if (found)
        JSON_PUT(address, {COMMAND_VARIABLE, json_text(found)});
    if (!environment_text("DOCKER_HOST") && !environment_text("DOCKER_CONTEXT"))
        JSON_PUT(address, {"DOCKER_CONTEXT",
                           current_context(json_get_text(address, COMMAND_VARIABLE, NULL))});
    return address;
}

static bool is_chooser(const char *assignment)
{
    for (const char *const *name = choosers; *name; name++)
        if (text_starts(assignment, *name) && assignment[strlen(*name)] == '=')
            return true;
    return false;
}

static bool find_command(const char *chosen, struct error *err)
{
    free(engine.command);
    engine.command = chosen ? xstrdup(chosen) : command_on_path();
    if (!engine.command)
        return error_set(
            err, ERROR_UNAVAILABLE,
            "There is no Docker CLI on PATH. Install Docker or Podman, or set " COMMAND_VARIABLE
            " to the CLI's absolute path.");
    if (chosen && (chosen[0] != '/' || access(chosen, X_OK) < 0))
        return error_set(err, ERROR_UNAVAILABLE,
                         COMMAND_VARIABLE
                         " is \"%s\", which is not the absolute path of a program. "
                         "Set it to that of the Docker CLI, or unset it.",
                         chosen);
    return true;
}

bool engine_choose(const json_t *address, struct error *err)
{
    words_free(&engine.env);
    for (char **assignment = environ; *assignment; assignment++)
        if (!is_chooser(*assignment))
            words_add(&engine.env, *assignment);
    for (const char *const *name = choosers; *name; name++)
        if (json_get_text(address, *name, NULL))
            words_format(&engine.env, "%s=%s", *name, json_get_text(address, *name, NULL));
    return find_command(json_get_text(address, COMMAND_VARIABLE, NULL), err);
}

bool engine_choose_current(struct error *err)
{
    json_auto_t *address = engine_address();
    return engine_choose(address, err);
}

static struct child_spec describe(const char *const *arguments, struct words *argv)
{
    words_add(argv, engine.command);
    words_add_list(argv, arguments);
    return (struct child_spec){.argv = words_list(argv),
                               .env = words_list(&engine.env),
                               .clean_env = true,
                               .new_session = true,
                               .death_signal = SIGKILL};
}

pid_t engine_spawn(const char *const *arguments, const int fds[3], int death_signal,
                   struct error *err)
{
    AUTO_WORDS struct words argv = {0};
    struct child_spec spec = describe(arguments, &argv);
    spec.fd_count = 3;
    memcpy(spec.fds, fds, 3 * sizeof(*fds));
    spec.death_signal = death_signal;
    return child_spawn(&spec, err);
}

static bool fail(const char *const *arguments, int status, const char *said, struct error *err)
{
    AUTO_FREE char *line = text_last_line(said);
    size_t size = strlen(line);
    return error_set(err, ERROR_FAILED, "`docker %s` %s%s%s%s", arguments[0],
                     child_ending(status).text, size ? ": " : "", line,
                     size && strchr(".?!", line[size - 1]) ? "" : ".");
}

struct question {
    const char *const *arguments;
    struct words *lines;
    struct error *err;
    bool over, answered;
};

static void on_answer(void *arg, struct job_result *result)
{
    struct question *question = arg;
    question->over = true;
    question->answered = job_succeeded(result);
    if (result->timed_out)
        error_fill(question->err, ERROR_FAILED, "`docker %s` gave no answer within %d s.",
                   question->arguments[0], LIMIT_ENGINE_CALL_S);
    else if (!question->answered)
        fail(question->arguments, result->status, buf_text(&result->err), question->err);
    for (char *rest = result->out.data, *line; (line = strsep(&rest, "\n"));)
        if (question->answered && question->lines && *line)
            words_add(question->lines, line);
}

static bool ask(const char *const *arguments, int limit_s, bool cancellable, struct words *lines,
                struct error *err)
{
    AUTO_WORDS struct words argv = {0};
    struct question question = {.arguments = arguments, .lines = lines, .err = err};
    struct job_spec spec = {.child = describe(arguments, &argv),
                            .timeout_ms = (int64_t)limit_s * 1000,
                            .output_limit = LIMIT_ENGINE_ANSWER_BYTES};
    struct job *job = job_start(&spec, on_answer, &question, err);
    if (!job)
        return false;
    if (cancellable && !lifeline_wait_flag(&question.over, err)) {
        job_cancel(job);
        return false;
    }
    while (!question.over)
        loop_turn();
    return question.answered;
}

bool engine_ask(const char *const *arguments, struct words *lines, struct error *err)
{
    return ask(arguments, LIMIT_ENGINE_CALL_S, true, lines, err);
}

bool engine_insist(const char *const *arguments, struct words *lines, struct error *err)
{
    return ask(arguments, LIMIT_ENGINE_CALL_S, false, lines, err);
}

bool engine_await(const char *const *arguments, struct words *lines, struct error *err)
{
    return ask(arguments, 0, true, lines, err);
}

bool engine_work(const char *const *arguments, int input_fd, struct error *err)
{
    struct output log = {0};
    if (!output_open(&log, true, err))
        return false;
    int status = -1;
    pid_t pid =
        engine_spawn(arguments, (int[]){input_fd, log.write_fd, log.write_fd}, SIGKILL, err);
    bool ended = pid > 0 && lifeline_wait_child(pid, &status, err);
    output_close(&log);
    bool done = ended && (status == 0 || fail(arguments, status, buf_text(&log.kept), err));
    output_free(&log);
    return done;
}

bool engine_unreachable(struct error *err)
{
    if (err->code != ERROR_FAILED)
        return false;
    AUTO_FREE char *cause = xstrdup(err->text);
    return error_set(err, ERROR_UNAVAILABLE,
                     "The Docker engine cannot be reached: %s Start it, or check DOCKER_HOST and "
                     "that you may use its socket.",
                     cause);
}

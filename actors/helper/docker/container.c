#include "actors/helper/docker/container.h"

#include <signal.h>
#include <unistd.h>

#include "actors/helper/docker/dialect.h"
#include "actors/helper/docker/engine.h"
#include "actors/helper/docker/leftovers.h"
#include "actors/helper/lifeline.h"
#include "actors/runtime/files/file.h"
#include "proto/text.h"

/* How long a container may take to end by itself, before it is removed by force. */
#define STOP_PATIENCE_MS 5000

/* The line that it prints is how we learn that the container runs. */
#define ANNOUNCE_THEN_RUN "echo && exec env -i \"$@\""

/* The CLI fills these in from its own settings, passwords and all, unless they are given. */
static const char *const proxy_variables[] = {
    "HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY",
    "http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy",
};

void container_begin_command(struct words *command, const char *sandbox_id, const char *suffix)
{
    words_add(command, "run", "--rm", "--sig-proxy=false", "--pull=never", "--init=false",
              "--log-driver=none", "--no-healthcheck", "--entrypoint=", "--hostname=carrel");
    words_format(command, "--name=" LEFTOVERS_OWN_PREFIX "%s%s", sandbox_id, suffix);
    words_format(command, "--label=" LEFTOVERS_LABEL "=%s", sandbox_id);
    dialect_add_basics(command);
}

static void write_command(const struct container_spec *spec, struct words *command)
{
    container_begin_command(command, spec->sandbox_id, "");
    words_add(command, "--interactive");
    for (size_t i = 0; !spec->with_proxies && i < COUNT_OF(proxy_variables); i++)
        words_format(command, "--env=%s=", proxy_variables[i]);
    words_add_list(command, spec->options);
    words_add(command, spec->image, "sh", "-c", ANNOUNCE_THEN_RUN, "sh");
    words_add_list(command, spec->command);
}

static void on_stdout(void *arg)
{
    struct container *container = arg;
    char byte;
    watch_stop(&container->greeted);
    if (read(container->stdout_fd, &byte, 1) == 1)
        container->settled = container->running = true;
}

/* The CLI follows its own complaint with a line on how to get help. */
static char *last_complaint(const struct container *container)
{
    AUTO_FREE char *text = xstrdup(buf_text(&container->complaints.kept));
    char *help = strstr(text, "docker run --help");
    char *line = help ? memrchr(text, '\n', (size_t)(help - text)) : NULL;
    if (line)
        *line = '\0';
    return text_last_line(text);
}

static char *describe_end(const struct container *container)
{
    AUTO_FREE char *said = last_complaint(container);
    return xformat("`docker run` %s%s%s", child_ending(container->status).text, *said ? ": " : ".",
                   said);
}

static void on_client_exit(void *arg, int status)
{
    struct container *container = arg;
    container->status = status;
    container->settled = true;
    output_close(&container->complaints);
    AUTO_FREE char *end = describe_end(container);
    if (container->running && !container->stopping)
        lifeline_cut("The container ended, or its Docker engine was lost: %s", end);
}

static bool spawn(struct container *container, const struct container_spec *spec, struct error *err)
{
    AUTO_FD int its_stdin = -1, its_stdout = -1;
    if (!fd_pipe(&its_stdin, &container->stdin_fd, err) ||
        !fd_pipe(&container->stdout_fd, &its_stdout, err))
        return false;
    AUTO_WORDS struct words command = {0};
    write_command(spec, &command);
    if (!output_open(&container->complaints, true, err))
        return false;
    /* It must outlive us: killed between creating and starting, it would leave a container. */
    int fds[] = {its_stdin, its_stdout, container->complaints.write_fd};
    pid_t pid = engine_spawn(words_list(&command), fds, 0, err);
    watch_start(&container->greeted, container->stdout_fd, EV_READ, on_stdout, container);
    return pid > 0 && (child_watch(&container->client, pid, on_client_exit, container) ||
                       error_errno(err, "watch `docker run`"));
}

bool container_start(struct container *container, const struct container_spec *spec,
                     struct error *err)
{
    *container = (struct container){.name = xformat(LEFTOVERS_OWN_PREFIX "%s", spec->sandbox_id),
                                    .sandbox_id = xstrdup(spec->sandbox_id),
                                    .status = -1,
                                    .stdin_fd = -1,
                                    .stdout_fd = -1};
    if (!spawn(container, spec, err) || !lifeline_wait_flag(&container->settled, err))
        return false;
    if (container->running && container->client.pid)
        return true;
    AUTO_FREE char *end = describe_end(container);
    return error_set(err, ERROR_FAILED, "The container did not start: %s", end);
}

static void kill_client(void *arg)
{
    struct container *container = arg;
    child_signal(&container->client, SIGKILL);
}

bool container_stop(struct container *container, struct error *err)
{
    if (!container->name)
        return true;
    container->stopping = true;
    fd_close(&container->stdin_fd);
    struct timer patience = {0};
    timer_start(&patience, STOP_PATIENCE_MS, kill_client, container);
    while (container->client.pid)
        loop_turn();
    timer_stop(&patience);
    watch_stop(&container->greeted);
    fd_close(&container->stdout_fd);
    output_free(&container->complaints);
    if (!leftovers_remove(container->sandbox_id, LEFTOVERS_OF_CARREL, NULL, err))
        return false;
    free(container->name);
    free(container->sandbox_id);
    *container = (struct container){0};
    return true;
}

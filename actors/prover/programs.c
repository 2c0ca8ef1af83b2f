/* A task's commands and readers, each kind in a fresh computer. A program that fails is a fact for
 * the judge. A computer that fails is a failure of the grade. */
#include <unistd.h>

#include "actors/prover/episode.h"
#include "actors/prover/orders.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree.h"
#include "proto/computer.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_COMMAND_S 60
#define KEPT_OUTPUT_BYTES (16 * KIB)
#define PLACEHOLDER "{file}"

static json_t *fault(json_t *text)
{
    return JSON_OBJECT({"error", text});
}

static json_t *run_command(const struct episode *episode, json_t *argv, struct error *err)
{
    json_auto_t *ran = client_call(&op_run, episode->computer,
                                   JSON_OBJECT({"argv", json_incref(argv)},
                                               {"timeout_s", json_integer(LIMIT_COMMAND_S)},
                                               {"max_bytes", json_integer(KEPT_OUTPUT_BYTES)}),
                                   err);
    if (!ran)
        return NULL;
    if (json_get_bool(ran, "timed_out"))
        return fault(json_format("it took over %d s", LIMIT_COMMAND_S));
    return JSON_OBJECT(JSON_COPY(ran, "exit_code"),
                       {"output", json_format("%s\n%s", json_get_text(ran, "stdout", ""),
                                              json_get_text(ran, "stderr", ""))});
}

json_t *serve_commands(const json_t *order, struct error *err)
{
    AUTO_EPISODE struct episode episode = {0};
    json_auto_t *facts = json_object();
    if (!episode_boot(&episode, order, NULL, err))
        return NULL;
    const char *id;
    json_t *argv;
    json_object_foreach (json_object_get(order, "commands"), id, argv)
        if (json_object_set_new(facts, id, run_command(&episode, argv, err)) < 0)
            return error_prefix_null(err, "the check %s", id);
    return JSON_OBJECT({"commands", json_incref(facts)});
}

static json_t *fill_in(const char *text, const char *path)
{
    AUTO_BUF struct buf filled = {0};
    for (const char *at; (at = strstr(text, PLACEHOLDER)); text = at + strlen(PLACEHOLDER))
        buf_format(&filled, "%.*s%s", (int)(at - text), text, path);
    buf_add_text(&filled, text);
    return json_text(filled.data);
}

static json_t *describe_run(const json_t *reader, const char *path)
{
    json_auto_t *unseeing = json_from_words(
        (const char *[]){"env", "-u", "DISPLAY", "-u", "DBUS_SESSION_BUS_ADDRESS", "--", NULL});
    json_t *argv = json_array(), *word;
    if (!json_get_bool(reader, "display"))
        json_array_extend(argv, unseeing);
    EACH_ITEM (word, json_object_get(reader, "argv"))
        json_array_append_new(argv, fill_in(json_string_value(word), path));
    const char *input = json_get_text(reader, "stdin", NULL);
    return JSON_OBJECT({"argv", argv}, {"stdin", input ? fill_in(input, path) : NULL},
                       JSON_COPY(reader, "timeout_s"));
}

static json_t *run_reader(const struct episode *episode, const json_t *reader, int home_fd,
                          size_t number, struct error *err)
{
    const char *file = json_get_text(reader, "file", ""), *slash = strrchr(file, '/');
    AUTO_FREE char *copy = client_new_path();
    AUTO_FREE char *inside =
        xformat(COMPUTER_HOME "/read-%zu/%s", number, slash ? slash + 1 : file);
    AUTO_FD int fd = tree_open(home_fd, file, O_RDONLY, NULL);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return JSON_OBJECT({"absent", json_true()},
                           {"error", json_format("%s is no file that can be read", file)});
    if (!tree_copy_file(fd, AT_FDCWD, copy, 0644, err) ||
        !client_do(&op_copy, episode->computer,
                   JSON_OBJECT({"direction", json_string("in")}, {"host_path", json_text(copy)},
                               {"computer_path", json_text(inside)}),
                   err))
        return NULL;
    json_auto_t *ran = client_call(&op_run, episode->computer, describe_run(reader, inside), err);
    if (!ran)
        return NULL;
    AUTO_FREE char *last = text_last_line(json_get_text(ran, "stderr", ""));
    if (json_get_bool(ran, "timed_out") || json_get_bool(ran, "truncated"))
        return fault(json_string(json_get_bool(ran, "timed_out") ? "it ran out of time"
                                                                 : "it printed over 1 MiB"));
    if (json_get_int(ran, "exit_code", -1) != 0)
        return fault(json_format("it exited with %d%s%.300s",
                                 (int)json_get_int(ran, "exit_code", -1), *last ? ": " : "", last));
    return JSON_OBJECT({"output", json_member(ran, "stdout")});
}

json_t *serve_readers(const json_t *order, struct error *err)
{
    AUTO_EPISODE struct episode episode = {0};
    AUTO_FD int home_fd =
        open(json_get_text(order, "home", ""), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    json_auto_t *facts = json_object();
    if (!episode_boot(&episode, order, NULL, err))
        return NULL;
    json_t *reader;
    EACH_ITEM (reader, json_object_get(order, "readers"))
        if (json_object_set_new(facts, json_get_text(reader, "id", ""),
                                run_reader(&episode, reader, home_fd, reader_at, err)) < 0)
            return error_prefix_null(err, "the reader %s", json_get_text(reader, "id", ""));
    return JSON_OBJECT({"readers", json_incref(facts)});
}

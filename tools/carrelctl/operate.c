/* `screenshot`, `act` and `run`. */
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/terminal/terminal.h"
#include "proto/limits.h"
#include "proto/text.h"
#include "tools/carrelctl/act.h"
#include "tools/carrelctl/commands.h"
#include "tools/carrelctl/link.h"

#define LIMIT_QUALITY 95
#define SIGNALLED 128 /* a shell's status for a death by a signal is this plus its number */

static json_t *choose_format(const struct invocation *call, const char *path, struct error *err)
{
    int64_t quality = 0;
    if (!command_number(call, "--quality", 1, LIMIT_QUALITY, &quality, err))
        return NULL;
    if (quality && text_matches(path, "\\.[Pp][Nn][Gg]$"))
        return error_null(err, ERROR_INVALID_REQUEST,
                          "--quality is for a JPEG, and %s names a PNG.", path);
    bool is_jpeg = quality || text_matches(path, "\\.[Jj][Pp][Ee]?[Gg]$");
    return JSON_OBJECT({"format", json_text(is_jpeg ? "jpeg" : "png")},
                       {"quality", quality ? json_integer(quality) : NULL});
}

/* In place, as a shell's ">" does, so that a device or a pipe may be named. */
static bool write_image(const char *path, const struct buf *image, struct error *err)
{
    AUTO_FD int fd = text_is(path, "-")
                         ? dup(STDOUT_FILENO)
                         : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
    if (fd >= 0 && isatty(fd))
        return error_set(err, ERROR_INVALID_REQUEST,
                         "An image is not written to a terminal. Name a file, or use a pipe.");
    return (fd >= 0 && fd_write_all(fd, image->data, image->size)) ||
           error_errno(err, "write %s", path);
}

int operate_screenshot(const struct invocation *call, struct error *err)
{
    const char *path = command_operand(call, 1);
    json_auto_t *format = choose_format(call, path, err);
    struct link *link = format ? link_find(command_operand(call, 0), err) : NULL;
    if (!link)
        return command_failure(err);
    AUTO_OUTCOME struct outcome look = {0};
    link_begin(link, &op_look, json_incref(format), &look);
    if (!link_await(&look, err) || !write_image(path, &look.image, err))
        return command_failure(err);
    if (text_is(path, "-"))
        return EXIT_DONE;

    json_int_t width = json_get_int(look.result, "width", 0);
    json_int_t height = json_get_int(look.result, "height", 0);
    json_auto_t *saved =
        JSON_OBJECT({"computer_id", json_text(link_computer(link)->id)}, {"path", json_text(path)},
                    {"width", json_integer(width)}, {"height", json_integer(height)},
                    {"mime_type", json_text(look.image_type)});
    if (command_option(call, "--json"))
        terminal_print_json(saved);
    else
        terminal_print(TONE_PLAIN, "%s: %lldx%lld, %zu KiB\n", path, width, height,
                       (look.image.size + KIB - 1) / KIB);
    return EXIT_DONE;
}

/* On agentenv's driver, "screen" is the frame of an operator's latest look. */
static bool look_if_needed(struct link *link, const json_t *arguments, struct error *err)
{
    if (!json_object_get(arguments, "frame_id"))
        return true;
    json_auto_t *status = link_call(link, &op_status, NULL, err);
    if (!text_is(json_get_text(status, "provider", NULL), "agentenv"))
        return status != NULL;
    json_auto_t *look = link_call(link, &op_look, NULL, err);
    return look != NULL;
}

int operate_act(const struct invocation *call, struct error *err)
{
    json_auto_t *arguments = act_parse(words_list(&call->operands) + 1, err);
    if (!arguments || !act_keep_frame(arguments, err))
        return command_failure(err);
    struct link *link = link_find(command_operand(call, 0), err);
    if (!link || !look_if_needed(link, arguments, err))
        return command_failure(err);
    json_auto_t *done = link_call(link, &op_act, json_incref(arguments), err);
    if (!done)
        return command_failure(err);
    bool is_moving = json_is_false(json_object_get(json_object_get(done, "result"), "settled"));
    if (command_option(call, "--json"))
        terminal_print_json(done);
    else
        terminal_print(TONE_PLAIN, "%s: applied, as action %lld%s\n", command_operand(call, 1),
                       (long long)json_get_int(done, "action_index", 0),
                       is_moving ? "; the screen did not settle" : "");
    return EXIT_DONE;
}

static json_t *run_inside(const struct invocation *call, struct error *err)
{
    for (const char *const *word = words_list(&call->operands); *word; word++) {
        if (!utf8_valid(*word, strlen(*word)))
            return error_null(err, ERROR_INVALID_REQUEST, "\"%s\" is not UTF-8.", *word);
    }
    int64_t timeout_s = DEFAULT_RUN_TIMEOUT_S;
    if (!command_number(call, "--timeout", 1, LIMIT_RUN_TIMEOUT_S, &timeout_s, err))
        return NULL;
    struct link *link = link_find(command_operand(call, 0), err);
    return link ? link_call(link, &op_run,
                            JSON_OBJECT({"argv", json_from_words(words_list(&call->operands) + 1)},
                                        {"cwd", json_text(command_option(call, "--cwd"))},
                                        {"timeout_s", json_integer((json_int_t)timeout_s)}),
                            err)
                : NULL;
}

/* A pipe often ends at a terminal too, so only one who asks gets the text as it is. */
static void pass_on(FILE *stream, const json_t *text, bool raw)
{
    if (raw && json_is_string(text) && !isatty(fileno(stream)))
        fwrite(json_string_value(text), 1, json_string_length(text), stream);
    else
        terminal_write(stream, TONE_PLAIN, json_string_value(text), json_string_length(text));
}

int operate_run(const struct invocation *call, struct error *err)
{
    json_auto_t *done = run_inside(call, err);
    if (!done)
        return EXIT_RUN_FAILED;
    if (command_option(call, "--json")) {
        terminal_print_json(done);
    } else {
        pass_on(stdout, json_object_get(done, "stdout"), command_option(call, "--raw"));
        pass_on(stderr, json_object_get(done, "stderr"), command_option(call, "--raw"));
    }
    if (json_get_bool(done, "truncated"))
        command_note("The output was too long, and has been cut.");
    if (json_get_bool(done, "timed_out")) {
        error_fill(err, ERROR_FAILED, "The command timed out, and was killed. See --timeout.");
        return EXIT_RUN_TIMED_OUT;
    }
    int64_t code = json_get_int(done, "exit_code", EXIT_RUN_FAILED);
    if (code < -SIGNALLED + 1 || code > UINT8_MAX)
        return EXIT_RUN_FAILED;
    return (int)(code < 0 ? SIGNALLED - code : code);
}

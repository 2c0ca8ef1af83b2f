/* A task's steps have its prompt, and its verifier has the checks. */
#include <sys/stat.h>

#include "actors/helper/bundle/rea/translation.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/task_file.h"
#include "actors/runtime/files/tree.h"
#include "proto/text.h"

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

struct steps {
    json_t *prompt;
    const char *artifact; /* the verifier's folder */
};

/* Any other step could change how the task begins, or how it is scored. */
static bool read_steps(const json_t *list, struct steps *steps, struct error *err)
{
    const json_t *step;
    EACH_ITEM (step, list) {
        const char *type = json_get_text(step, "type", "");
        if (text_is(type, "prompt_agent") && !steps->prompt)
            steps->prompt = json_object_get(step, "prompt");
        else if (text_is(type, "env_outcome_verifier") && !steps->artifact)
            steps->artifact = json_get_text(step, "file_artifact_id", "");
        else if (!text_matches(type,
                               "^(deploy_(env|agent)|add_skills|(start|end)_computer_recording)$"))
            return refuse(err,
                          "[%zu], of the type \"%.64s\", is a step that only agentenv can run. "
                          "Remove it, or this file.",
                          step_at, type);
    }
    return (steps->prompt && steps->artifact) ||
           refuse(err, "it must be a list with a prompt_agent step that has a prompt, and an "
                       "env_outcome_verifier step. Add those, or remove this file.");
}

/* The verifier has a reader as the argument of REA's runner: JSON, cut into pieces. */
static json_t *read_reader(const json_t *given)
{
    const json_t *pieces = json_object_get(given, "arguments");
    if (!pieces)
        return json_deep_copy(given);
    AUTO_WORDS struct words words = {0};
    json_to_words(pieces, &words);
    words_add(&words, json_string_value(pieces));
    AUTO_FREE char *text = words_join(words_list(&words), "");
    json_auto_t *arguments = json_parse(text, strlen(text));
    json_t *reader = JSON_OBJECT(JSON_COPY(given, "id"), {"file", json_member(arguments, "path")});
    return JSON_COPY_MEMBERS(reader, arguments, "argv", "stdin", "output", "timeout_s", "display");
}

static json_t *read_readers(struct translation *translation, const json_t *given)
{
    json_t *readers = json_array_size(given) ? json_array() : NULL;
    const json_t *reader;
    EACH_ITEM (reader, given)
        json_array_append_new(readers, read_reader(reader));
    AUTO_FREE char *shown = readers ? json_show(readers) : NULL;
    translation->needs_python |= shown && strstr(shown, "python");
    return readers;
}

/* The item of the list that an error such as "checks[2].kind ..." is about; or else the list. */
static const json_t *find_culprit(const json_t *list, const char *text)
{
    const char *index = text + strcspn(text, "[ ");
    const json_t *item = *index == '[' ? json_array_get(list, strtoul(index + 1, NULL, 10)) : NULL;
    return item ? item : list;
}

/* As in carrel's own bundles, only the task that a start asks for must be valid. */
static bool note_fault(const struct translation *translation, const char *name, struct error *err)
{
    words_add(&translation->bundle->task_faults, err->text);
    return !text_is(translation->bundle->task_name, name);
}

static json_t *read_task(struct translation *translation, const char *name, const char *path,
                         const struct steps *steps, struct error *err)
{
    AUTO_PYTHON struct python *verifier = translation_open_python(translation, path, err);
    const json_t *app = verifier ? python_constant(verifier, "APP", JSON_STRING, true, err) : NULL;
    json_t *checks = app ? python_constant(verifier, "CHECKS", JSON_ARRAY, true, err) : NULL;
    const json_t *readers =
        checks ? python_constant(verifier, "READERS", JSON_ARRAY, false, err) : NULL;
    if (!readers)
        return NULL;
    if (!text_is(json_string_value(app), translation->app)) {
        error_fill(err, ERROR_INVALID_REQUEST, "APP must be the bundle's app, \"%s\".",
                   translation->app);
        python_blame(verifier, app, err);
        return NULL;
    }
    json_auto_t *task = JSON_OBJECT(
        {"format", json_integer(TASK_FORMAT)}, {"prompt", json_incref(steps->prompt)},
        {"checks", json_incref(checks)}, {"readers", read_readers(translation, readers)});
    json_auto_t *valid = task_normalise(task, err);
    if (valid)
        return json_incref(task);
    if (text_starts(err->text, "prompt"))
        error_fill_prefix(err, "tasks/%s.json", name);
    else
        python_blame(verifier,
                     find_culprit(text_starts(err->text, "readers") ? readers : checks, err->text),
                     err);
    return note_fault(translation, name, err) ? json_incref(task) : NULL;
}

/* A computer that is used again tells by a task's time whether it has changed. */
static bool date_task(const struct translation *translation, const char *written,
                      const char *steps_path, const char *verifier_path, struct error *err)
{
    struct stat steps, verifier;
    if (fstatat(translation->from_fd, steps_path, &steps, 0) < 0 ||
        fstatat(translation->from_fd, verifier_path, &verifier, 0) < 0)
        return error_errno(err, "read %s", steps_path);
    struct timespec one = steps.st_mtim, other = verifier.st_mtim;
    struct timespec newer =
        one.tv_sec > other.tv_sec || (one.tv_sec == other.tv_sec && one.tv_nsec > other.tv_nsec)
            ? one
            : other;
    return utimensat(translation->to_fd, written, (struct timespec[]){newer, newer}, 0) == 0 ||
           error_errno(err, "write %s", written);
}

static bool write_task(struct translation *translation, const char *name, struct error *err)
{
    AUTO_FREE char *path = xformat("tasks/%s.json", name);
    json_auto_t *list = tree_read_document(translation->from_fd, path, LIMIT_TASK_BYTES, err);
    struct steps steps = {0};
    if (!list)
        return false;
    if (!read_steps(list, &steps, err))
        return error_prefix(err, "%s", path);
    AUTO_FREE char *verifier = xformat("artifacts/%s/verify.py", steps.artifact);
    AUTO_FREE char *written = xformat(TASK_FOLDER "/%s.json", name);
    json_auto_t *task = read_task(translation, name, verifier, &steps, err);
    return task && file_make_folders(translation->to_fd, TASK_FOLDER, 0755, err) &&
           file_write_document(translation->to_fd, written, task, err) &&
           date_task(translation, written, path, verifier, err);
}

bool translation_write_tasks(struct translation *translation, struct error *err)
{
    AUTO_WORDS struct words files = {0};
    AUTO_FD int fd = tree_open(translation->from_fd, "tasks", O_RDONLY | O_DIRECTORY, err);
    if (fd < 0 || !file_list(fd, ".", &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        char *name = files.items[i];
        if (*name == '.' || !text_ends(name, ".json") || text_is(name, "smoke.json"))
            continue;
        *strrchr(name, '.') = '\0';
        if (!write_task(translation, name, err))
            return false;
    }
    return true;
}

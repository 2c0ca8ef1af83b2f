#include "proto/app/task.h"

#include <strings.h>

#include "proto/app/task_check.h"
#include "proto/limits.h"
#include "proto/ops/act.h"
#include "proto/ops/start.h"
#include "proto/text.h"

#define LIMIT_READER_INPUT_BYTES (64 * KIB)
#define LIMIT_READER_S 300

#define BLANKS " \t\r\n"
#define NEEDED .required = true
#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

/* The name becomes a file's, also on Windows, and a key in formats that would read a number. */
bool task_is_name(const char *name)
{
    return text_matches(name, "^[a-z0-9]+(-[a-z0-9]+)*$") &&
           strlen(name) <= LIMIT_TASK_NAME_BYTES &&
           !text_matches(name, "^([0-9]+|con|prn|aux|nul|com[0-9]|lpt[0-9]|smoke)$");
}

static char *trim(const char *text)
{
    text += strspn(text, BLANKS);
    size_t size = strlen(text);
    while (size > 0 && strchr(BLANKS, text[size - 1]))
        size--;
    return xstrndup(text, size);
}

static bool is_prompt(const char *text)
{
    return *text && !text_starts(text, TASK_DRAFT_MARK);
}

static bool fits_reader(const char *text)
{
    return strlen(text) <= LIMIT_READER_INPUT_BYTES;
}

static const struct field reader_members[] = {
    {"id", IDENTIFIER, NEEDED},
    {"file", HOME_FILE, NEEDED},
    {"argv", COMMAND_WORDS, NEEDED},
    {"stdin", FIELD_TEXT, FORM(fits_reader, "a string of at most 64 KiB")},
    {"output", FIELD_TEXT, CHOICES("lines", "json"), NEEDED},
    {"timeout_s", FIELD_NUMBER, BETWEEN(1, LIMIT_READER_S), .fallback = "60"},
    {"display", FIELD_BOOL, .fallback = "false"},
    {0},
};

static const struct field task_members[] = {
    {"format", FIELD_INT},
    {"name", FIELD_TEXT,
     FORM(task_is_name, "a name such as \"add-a-line\": at most 63 lower-case letters, digits and "
                        "inner \"-\", and not a number, a Windows device or \"smoke\"")},
    {"prompt", FIELD_TEXT, NEEDED, .tidy = trim,
     FORM(is_prompt, "what the agent is asked to do, in your own words")},
    {"checks", FIELD_LIST, NEEDED, BETWEEN(1, LIMIT_TASK_CHECKS),
     ITEM(FIELD_OBJECT, .members = check_members, .variants = check_kinds)},
    {"readers", FIELD_LIST, BETWEEN(0, LIMIT_TASK_READERS),
     ITEM(FIELD_OBJECT, .members = reader_members)},
    {"quiet_ms", FIELD_INT, BETWEEN(0, LIMIT_QUIET_MS)},
    {"files", BUNDLE_PATH},
    {"screen", SCREEN_SIZE},
    {"setup", FIELD_ANY}, /* steps are checked apart, as leniently as a batch's */
    {"solution", FIELD_ANY},
    {0},
};

/* These come first, since such a task may have any other member. */
static bool is_for_this_release(const json_t *given, struct error *err)
{
    const json_t *format = json_object_get(given, "format");
    if (json_is_number(format) && json_number_value(format) != TASK_FORMAT)
        return refuse(err, "format must be %d, not %.15g.%s", TASK_FORMAT,
                      json_number_value(format),
                      json_number_value(format) > TASK_FORMAT ? " It needs a newer carrel." : "");
    const json_t *checks = json_object_get(given, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (strcasecmp(json_get_text(json_array_get(checks, i), "kind", ""), "screen_judge") == 0)
            return refuse(err,
                          "checks[%zu].kind cannot be screen_judge, since carrel asks no model. "
                          "Check the screen with element_present, element_absent or "
                          "window_present.",
                          i);
    return true;
}

static bool normalise_steps(json_t *task, const char *name, struct error *err)
{
    const struct field steps = {name, FIELD_LIST, BETWEEN(0, LIMIT_TASK_STEPS),
                                ITEM(FIELD_OBJECT, .members = action_members, .variants = actions)};
    const json_t *given = json_object_get(task, name);
    if (json_is_null(given))
        json_object_del(task, name);
    else if (given)
        return json_object_set_new(task, name,
                                   schema_check(&steps, given, SCHEMA_LENIENT, NULL, err)) == 0;
    return true;
}

/* The first of the list's objects whose member has that text, or NULL. */
static json_t *find(const json_t *list, const char *member, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_is(json_get_text(json_array_get(list, i), member, NULL), text))
            return json_array_get(list, i);
    return NULL;
}

static bool has_distinct_ids(const json_t *task, const char *name, struct error *err)
{
    const json_t *list = json_object_get(task, name);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *id = json_get_text(json_array_get(list, i), "id", NULL);
        if (id && find(list, "id", id) != json_array_get(list, i))
            return refuse(err, "%s[%zu].id must be unique, but an earlier one is \"%s\" too.", name,
                          i, id);
    }
    return true;
}

static void fill_id(json_t *check, const json_t *checks, size_t number)
{
    for (; !json_object_get(check, "id"); number++) {
        AUTO_FREE char *id = xformat("check-%zu", number);
        if (!find(checks, "id", id))
            JSON_PUT(check, {"id", json_string(id)});
    }
}

static bool join_reader(json_t *check, const json_t *readers, struct error *err)
{
    const char *id = json_get_text(check, "reader", NULL);
    if (!id)
        return true;
    const json_t *reader = find(readers, "id", id);
    if (!reader)
        return refuse(err, ".reader must be the id of one of readers, not \"%s\".", id);
    if (!text_is(json_get_text(reader, "output", ""), check_reader_output(check)))
        return refuse(err, ".reader must have the output \"%s\" for this kind of check.",
                      check_reader_output(check));
    const char *file = json_get_text(reader, "file", "");
    if (!text_is(json_get_text(check, "file", file), file))
        return refuse(err, ".file must be its reader's, \"%s\".", file);
    JSON_PUT(check, JSON_COPY(reader, "file"));
    return true;
}

static bool normalise_checks(json_t *task, struct error *err)
{
    const json_t *checks = json_object_get(task, "checks");
    const json_t *readers = json_object_get(task, "readers");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        json_t *check = json_array_get(checks, i);
        struct error fault;
        if (!check_obeys_rules(check, &fault) || !join_reader(check, readers, &fault))
            return refuse(err, "checks[%zu]%s", i, fault.text);
        fill_id(check, checks, i + 1);
    }
    for (size_t i = 0; i < json_array_size(readers); i++)
        if (!find(checks, "reader", json_get_text(json_array_get(readers, i), "id", "")))
            return refuse(err, "readers[%zu] must be the reader of some check.", i);
    return true;
}

json_t *task_normalise(const json_t *given, struct error *err)
{
    if (!is_for_this_release(given, err))
        return NULL;
    json_auto_t *task = schema_check(&(struct field){.type = FIELD_OBJECT, .members = task_members},
                                     given, SCHEMA_DOCUMENT, NULL, err);
    if (task && has_distinct_ids(task, "checks", err) && has_distinct_ids(task, "readers", err) &&
        normalise_checks(task, err) && normalise_steps(task, "setup", err) &&
        normalise_steps(task, "solution", err))
        return json_incref(task);
    if (err)
        err->code = ERROR_INVALID_REQUEST;
    return NULL;
}

const char *task_check_file(const json_t *check)
{
    return text_is(json_get_text(check, "kind", ""), "setting_equals")
               ? TASK_SETTINGS_FILE
               : json_get_text(check, "file", NULL);
}

void task_list_files(const json_t *task, struct words *files)
{
    const json_t *checks = json_object_get(task, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const char *file = task_check_file(json_array_get(checks, i));
        if (file && !words_contain(files, file))
            words_add(files, file);
    }
}

bool task_guards_all_documents(const json_t *task)
{
    const json_t *checks = json_object_get(task, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        if (text_is(json_get_text(check, "kind", ""), "rest_unchanged") && !task_check_file(check))
            return true;
    }
    return false;
}

bool task_is_document(const char *path)
{
    static const char *const endings[] = {"~",    ".bak", ".lock", ".lck",    ".swp",
                                          ".tmp", "-wal", "-shm",  "-journal"};
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_in_any_case(name, endings[i]))
            return false;
    return *path != '.' && !strstr(path, "/.") && !text_starts(name, "~$") &&
           !(*name == '#' && text_ends(name, "#"));
}

bool task_check_needs_computer(const json_t *check)
{
    const char *kind = json_get_text(check, "kind", "");
    return text_starts(kind, "element_") || text_is(kind, "window_present") ||
           text_is(kind, "command") || json_object_get(check, "reader");
}

#include "proto/app/declaration.h"

#include "proto/computer.h"
#include "proto/path.h"
#include "proto/text.h"

static char *tidy_path(const char *text)
{
    AUTO_FREE char *clean = path_clean(text);
    return clean && !*clean ? xstrdup(".") : TAKE(clean);
}

static bool is_file(const char *text)
{
    return form_is_line(text) && !text_is(text, ".");
}

/* Nothing expands a "~", which would name a folder of that name. */
static bool is_home_path(const char *text)
{
    return form_is_line(text) && !path_within(text, "~");
}

static bool is_home_file(const char *text)
{
    return is_home_path(text) && is_file(text);
}

static bool is_filled(const char *text)
{
    return text[strspn(text, " \t\r\n")] != '\0';
}

#define NEEDED .required = true
#define PATH(test) .tidy = tidy_path, FORM(test, "a relative path inside the app's folder")
#define PORT FIELD_INT, BETWEEN(1, 65535)
#define LIST(...)                                                                                  \
    FIELD_LIST, BETWEEN(0, LIMIT_DECLARATION_ITEMS), .fallback = "[]", ITEM(__VA_ARGS__)
#define LIST_OF_OBJECTS(...) LIST(FIELD_OBJECT, MEMBERS(__VA_ARGS__))
#define COMMAND                                                                                    \
    FIELD_LIST, BETWEEN(1, LIMIT_DECLARATION_ITEMS), ITEM(FIELD_TEXT),                             \
        .form = "a list of words, the program first"
#define BUILT_FILE                                                                                 \
    {"url", FIELD_TEXT, FORM_URL, NEEDED}, {"sha256", FIELD_TEXT, FORM_SHA256, NEEDED},            \
    {                                                                                              \
        "architecture", FIELD_TEXT, ARCHITECTURES, NEEDED                                          \
    }

static const struct field install[] = {
    {"files", FIELD_TEXT, PATH(NULL), .fallback = "\".\""},
    {"python", FIELD_TEXT, PATH(is_file)},
    {"packages", FIELD_OBJECT, .fallback = "{}", MEMBERS({"apt", LIST(FIELD_TEXT, FORM_PACKAGE)})},
    {"sources", LIST_OF_OBJECTS({"apt", FIELD_TEXT, FORM_URL, NEEDED},
                                {"suite", FIELD_TEXT, FORM_SUITE, NEEDED},
                                {"components", LIST(FIELD_TEXT, FORM_COMPONENT)},
                                {"key", FIELD_TEXT, PATH(is_file), NEEDED})},
    {"package_files", LIST_OF_OBJECTS(BUILT_FILE)},
    {"appimages", FIELD_LIST, ITEM(FIELD_OBJECT, MEMBERS(BUILT_FILE))},
    {"tarballs", FIELD_LIST,
     ITEM(FIELD_OBJECT, MEMBERS(BUILT_FILE, {"program", FIELD_TEXT, FORM_PROGRAM, NEEDED},
                                {"name", FIELD_TEXT, FORM_TITLE}))},
    {"downloads", LIST_OF_OBJECTS({"url", FIELD_TEXT, FORM_URL, NEEDED},
                                  {"sha256", FIELD_TEXT, FORM_SHA256, NEEDED},
                                  {"to", FIELD_TEXT, PATH(is_file), NEEDED},
                                  {"arch", FIELD_TEXT, ARCHITECTURES})},
    {"run", LIST_OF_OBJECTS(
                {"script", FIELD_TEXT, PATH(is_file), NEEDED},
                {"scope", FIELD_TEXT, CHOICES("system", "session"), .fallback = "\"system\""})},
    {"services", LIST_OF_OBJECTS({"name", FIELD_TEXT, FORM_NAME, NEEDED},
                                 {"command", FIELD_TEXT,
                                  FORM(is_filled, "a command line, as one string"), NEEDED})},
    {"ports", LIST(PORT)},
    {0},
};

static const struct field launch[] = {
    {"at", FIELD_TEXT, CHOICES("boot", "demand"), .fallback = "\"boot\""},
    {"command", COMMAND},
    {"window", FIELD_OBJECT,
     MEMBERS({"class", FIELD_TEXT, FORM_LINE}, {"instance", FIELD_TEXT, FORM_LINE},
             {"title", FIELD_TEXT, FORM_LINE})},
    {"ready", FIELD_OBJECT,
     MEMBERS({"window", FIELD_BOOL, .fallback = "false"}, {"port", PORT}, {"command", COMMAND},
             {"timeout_s", FIELD_NUMBER, BETWEEN(1, LIMIT_READY_TIMEOUT_S), .fallback = "60"})},
    {"env", FIELD_OBJECT, ITEM(FIELD_TEXT), .fallback = "{}",
     FORM(form_is_variable, "an object of environment variables, with names like MY_NAME")},
    {0},
};

static const struct field app[] = {
    {"format", FIELD_INT, BETWEEN(1, DECLARATION_FORMAT), .fallback = "1"},
    {"base", FIELD_TEXT, .tidy = form_lower,
     FORM(form_is_name, "the name of a base, such as \"debian-12\"")},
    {"timezone", FIELD_TEXT, FORM_TIMEZONE},
    {"locale", FIELD_TEXT, FORM_LOCALE},
    {"desktop_entry", FIELD_TEXT, FORM_ENTRY},
    {"electron", FIELD_BOOL, .fallback = "false"},
    {"from_request", FIELD_BOOL},
    {"root", FIELD_BOOL},
    {"install", FIELD_OBJECT, .members = install, .fallback = "{}"},
    {"launch", FIELD_OBJECT, .members = launch},
    {"paths",
     LIST(
         FIELD_TEXT, .tidy = tidy_path,
         FORM(
             is_home_path,
             "a path from the home, with no \"~/\", as \"Documents\" is, or \".\" for all of it"))},
    {"ready_checks",
     LIST_OF_OBJECTS({"name", FIELD_TEXT, FORM_NAME, NEEDED}, {"command", COMMAND, NEEDED})},
    {"tools", FIELD_LIST, BETWEEN(0, LIMIT_APP_TOOLS),
     ITEM(FIELD_OBJECT,
          MEMBERS({"name", FIELD_TEXT, FORM_NAME, NEEDED},
                  {"description", FIELD_TEXT, .fallback = "\"\""},
                  {"input_schema", FIELD_OBJECT, .fallback = "{\"type\": \"object\"}"},
                  {"command", COMMAND, NEEDED},
                  {"timeout_s", FIELD_NUMBER, BETWEEN(0.001, LIMIT_TOOL_S), .fallback = "30"}))},
    {"secret_files", FIELD_LIST, BETWEEN(0, LIMIT_DECLARATION_ITEMS),
     ITEM(FIELD_OBJECT, MEMBERS({"file", FIELD_TEXT, NEEDED, .tidy = tidy_path,
                                 FORM(is_home_file, "a file's path from the home, with no \"~/\"")},
                                {"variable", FIELD_TEXT, NEEDED,
                                 FORM(form_is_setting, "a name such as REA_NOTES_TOKEN")}))},
    {0},
};

static json_t *read_object(const struct field *members, const json_t *given, struct error *err)
{
    json_t *strict = schema_check(&(struct field){.type = FIELD_OBJECT, .members = members}, given,
                                  SCHEMA_DOCUMENT, NULL, err);
    if (!strict && err)
        err->code = ERROR_INVALID_REQUEST;
    return strict;
}

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

static bool check_launch(const json_t *declaration, struct error *err)
{
    const json_t *how = json_object_get(declaration, "launch");
    const json_t *match = json_object_get(how, "window");
    const json_t *when = json_object_get(how, "ready");
    bool has_entry = json_object_get(declaration, "desktop_entry");
    if (json_get_bool(declaration, "electron") && !has_entry)
        return refuse(err, "electron needs desktop_entry, whose command it changes.");
    if (how && !*json_string_value(json_array_get(json_object_get(how, "command"), 0)))
        return refuse(err, "launch.command[0] is empty. It must be a program.");
    if (match && json_object_size(match) == 0 && !has_entry)
        return refuse(err, "launch.window is empty. Give its class, instance or title.");
    if (json_get_bool(when, "window") && !match)
        return refuse(err, "launch.ready.window needs launch.window, which says which window.");
    if (when && !json_get_bool(when, "window") && !json_object_get(when, "port") &&
        !json_object_get(when, "command"))
        return refuse(err, "launch.ready has no check in it. Give window, port or command.");
    return true;
}

static bool check_paths(const json_t *paths, struct error *err)
{
    for (size_t i = 0; i < json_array_size(paths); i++)
        for (size_t j = 0; j < json_array_size(paths); j++) {
            const char *inner = json_string_value(json_array_get(paths, i));
            const char *outer = json_string_value(json_array_get(paths, j));
            if (i != j && (path_within(inner, outer) || text_is(outer, ".")))
                return refuse(err, "paths[%zu], \"%s\", lies within paths[%zu]. Keep one of them.",
                              i, inner, j);
        }
    return true;
}

static bool check_names(const json_t *list, const char *where, struct error *err)
{
    AUTO_WORDS struct words seen = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_get_text(json_array_get(list, i), "name", "");
        if (words_contain(&seen, name))
            return refuse(err, "%s[%zu].name, \"%s\", is used twice.", where, i, name);
        words_add(&seen, name);
    }
    return true;
}

static bool check_sources(const json_t *list, struct error *err)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *name = json_get_text(item, "suite", "");
        if (text_ends(name, "/") && json_array_size(json_object_get(item, "components")) > 0)
            return refuse(err, "the suite \"%s\" is a flat repository's, which has no components.",
                          name);
    }
    return true;
}

json_t *declaration_list_portable(const json_t *declaration)
{
    const json_t *steps = json_object_get(declaration, "install");
    json_t *files = json_array();
    json_array_extend(files, json_object_get(steps, "appimages"));
    json_array_extend(files, json_object_get(steps, "tarballs"));
    return files;
}

const char *declaration_portable_kind(const json_t *file)
{
    return json_object_get(file, "program") ? "tarball" : "appimage";
}

static bool check_portable(const json_t *declaration, struct error *err)
{
    json_auto_t *files = declaration_list_portable(declaration);
    AUTO_WORDS struct words seen = {0};
    const json_t *file;
    EACH_ITEM (file, files) {
        const char *kind = declaration_portable_kind(file);
        const char *architecture = json_get_text(file, "architecture", "");
        if (!json_object_get(declaration, "desktop_entry"))
            return refuse(err, "install.%ss needs desktop_entry, which names the app's entry.",
                          kind);
        if (words_contain(&seen, architecture))
            return refuse(err,
                          "install.%ss: the app has a file for %s already. Declare the other as a "
                          "second app.",
                          kind, architecture);
        words_add(&seen, architecture);
    }
    return true;
}

/* An entry stands for the command that opens it; alone, also for waiting for its window. */
static bool fill_launch(json_t *declaration, struct error *err)
{
    const char *name = json_get_text(declaration, "desktop_entry", NULL);
    if (name && !json_object_get(declaration, "launch")) {
        json_auto_t *usual =
            JSON_OBJECT({"window", json_object()}, {"ready", JSON_OBJECT({"window", json_true()})});
        JSON_PUT(declaration, {"launch", read_object(launch, usual, err)});
    }
    json_t *how = json_object_get(declaration, "launch");
    if (!how || json_object_get(how, "command"))
        return true;
    if (!name)
        return refuse(err, "launch.command is missing. Give it, or desktop_entry.");
    JSON_PUT(how,
             {"command", JSON_ARRAY(json_string("env"), json_string("-C"), json_text(COMPUTER_HOME),
                                    json_string("gtk-launch"), json_text(name))});
    return true;
}

json_t *declaration_normalise(const json_t *given, struct error *err)
{
    /* Before all else, since a newer format has members that this one does not know. */
    if (json_get_number(given, "format", 0) > DECLARATION_FORMAT)
        return error_null(
            err, ERROR_INVALID_REQUEST,
            "format %g is newer than this carrel, which reads format %d. Upgrade carrel.",
            json_get_number(given, "format", 0), DECLARATION_FORMAT);
    json_auto_t *result = read_object(app, given, err);
    const json_t *steps = json_object_get(result, "install");
    bool valid = result && fill_launch(result, err) && check_launch(result, err) &&
                 check_paths(json_object_get(result, "paths"), err) &&
                 check_names(json_object_get(result, "ready_checks"), "ready_checks", err) &&
                 check_names(json_object_get(result, "tools"), "tools", err) &&
                 check_names(json_object_get(steps, "services"), "install.services", err) &&
                 check_sources(json_object_get(steps, "sources"), err) &&
                 check_portable(result, err);
    return valid ? json_incref(result) : NULL;
}

int declaration_ready_timeout_s(const json_t *declaration)
{
    const json_t *how = json_object_get(declaration, "launch");
    double own = json_get_number(json_object_get(how, "ready"), "timeout_s", 0);
    bool at_boot = text_is(json_get_text(how, "at", NULL), "boot");
    return MAX(READY_LEAST_S, at_boot ? READY_MARGIN_S + (int)own : 0);
}

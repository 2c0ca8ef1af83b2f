#include "proto/declaration.h"

#include <ctype.h>

#include "proto/computer.h"
#include "proto/path.h"
#include "proto/shape.h"
#include "proto/text.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define LETTERS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LIMIT_WORD_BYTES 255
#define LIMIT_URL_BYTES 4096
#define DERIVED_NAME_BYTES 48

static bool is_spelled(const char *text, const char *first, const char *rest)
{
    size_t size = strlen(text);
    return size > 0 && size <= LIMIT_WORD_BYTES && strchr(first, text[0]) &&
           strspn(text + 1, rest) == size - 1;
}

bool declaration_name_valid(const char *name)
{
    return is_spelled(name, LETTERS DIGITS, LETTERS DIGITS "._-") &&
           strlen(name) <= LIMIT_APP_NAME_BYTES;
}

/* To apt, a final "-" means "remove". */
static bool is_package(const char *text)
{
    return is_spelled(text, LOWER DIGITS, LOWER DIGITS "+.-") && text[1] && !text_ends(text, "-");
}

static bool is_entry(const char *text)
{
    return is_spelled(text, LETTERS DIGITS, LETTERS DIGITS "._-");
}

static bool is_suite(const char *text)
{
    return is_spelled(text, LETTERS DIGITS "./", LETTERS DIGITS "._/-");
}

static bool is_component(const char *text)
{
    return is_spelled(text, LETTERS DIGITS "._-", LETTERS DIGITS "._-");
}

static bool is_variable(const char *text)
{
    return is_spelled(text, LETTERS "_", LETTERS DIGITS "_");
}

static bool is_sha256(const char *text)
{
    return strlen(text) == 64 && strspn(text, DIGITS "abcdef") == 64;
}

static bool is_url(const char *text)
{
    if ((!text_starts(text, "http://") && !text_starts(text, "https://")) ||
        strlen(text) > LIMIT_URL_BYTES)
        return false;
    const char *host = strchr(text, '/') + 2;
    size_t host_size = strcspn(host, "/?#");
    if (host_size == 0 || strspn(host, LETTERS DIGITS "._-:[]") != host_size)
        return false;
    /* apt decodes escapes, so a control character must not hide in one. */
    for (const char *at = host; *at; at++)
        if (!isgraph((unsigned char)*at) || strchr("\"\\", *at) || text_starts(at, "%0") ||
            text_starts(at, "%1"))
            return false;
    return true;
}

static bool is_line(const char *text)
{
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            return false;
    return *text != '\0';
}

/* Nothing expands a "~", which would name a folder of that name. */
static bool is_home_path(const char *text)
{
    return !*text || (is_line(text) && !path_within(text, "~"));
}

static bool is_filled(const char *text)
{
    return text[strspn(text, " \t\r\n")] != '\0';
}

static bool is_architecture(const char *text)
{
    return text_is(text, "amd64") || text_is(text, "arm64");
}

static bool is_moment(const char *text)
{
    return text_is(text, "boot") || text_is(text, "demand");
}

static bool is_scope(const char *text)
{
    return text_is(text, "system") || text_is(text, "session");
}

/* clang-format off */
#define TEXT(kind_, valid_, wanted_) {.kind = (kind_), .valid = (valid_), .wanted = (wanted_)}
#define LIST(item_, least_, wanted_) \
    {.kind = SHAPE_LIST, .item = &(item_), .least = (least_), .most = LIMIT_DECLARATION_ITEMS, \
     .wanted = (wanted_)}
#define OBJECT(...) \
    {.kind = SHAPE_OBJECT, .wanted = "an object", \
     .members = (const struct shape_member[]){__VA_ARGS__, {0}}}
#define NEED(name, shape) {name, &(shape), true, NULL}
#define MAY(name, shape) {name, &(shape), false, NULL}
#define ELSE(name, shape, fallback) {name, &(shape), false, fallback}

static const struct shape
    flag = {.kind = SHAPE_FLAG, .wanted = "true or false"},
    format = {.kind = SHAPE_WHOLE, .least = 1, .most = DECLARATION_FORMAT, .wanted = "the number 1"},
    port = {.kind = SHAPE_WHOLE, .least = 1, .most = 65535, .wanted = "a port from 1 to 65535"},
    seconds = {.kind = SHAPE_NUMBER, .least = 1, .most = LIMIT_READY_TIMEOUT_S,
               .wanted = "a number of seconds from 1 to 3600"},
    any_text = TEXT(SHAPE_TEXT, NULL, "a string"),
    line = TEXT(SHAPE_TEXT, is_line, "one line of text"),
    command_line = TEXT(SHAPE_TEXT, is_filled, "a command line, as one string"),
    identifier = TEXT(SHAPE_TEXT, declaration_name_valid,
                      "a name of at most 64 letters, digits, \".\", \"_\" and \"-\""),
    base = TEXT(SHAPE_WORD, declaration_name_valid, "the name of a base, such as \"debian-12\""),
    entry = TEXT(SHAPE_TEXT, is_entry,
                 "the name of a desktop entry, such as \"org.xfce.mousepad\""),
    package = TEXT(SHAPE_TEXT, is_package,
                   "one package name: lower-case letters, digits, \"+\", \".\" and inner \"-\""),
    url = TEXT(SHAPE_TEXT, is_url,
               "an http:// or https:// address in ASCII, with no space, user name or password"),
    suite = TEXT(SHAPE_TEXT, is_suite, "one suite, such as \"stable\", or \"./\" if flat"),
    component = TEXT(SHAPE_TEXT, is_component, "one component, such as \"main\""),
    sha256 = TEXT(SHAPE_WORD, is_sha256, "64 hexadecimal digits"),
    architecture = TEXT(SHAPE_WORD, is_architecture, "\"amd64\" or \"arm64\""),
    moment = TEXT(SHAPE_WORD, is_moment, "\"boot\" or \"demand\""),
    scope = TEXT(SHAPE_WORD, is_scope, "\"system\" or \"session\""),
    folder = TEXT(SHAPE_PATH, NULL, "a relative path inside the app's folder"),
    file = TEXT(SHAPE_PATH, is_line, "a relative path inside the app's folder"),
    home_path = TEXT(SHAPE_PATH, is_home_path,
                     "a path from the home, with no \"~/\", as \"Documents\" is, or \".\" for all of it"),

    argv = LIST(any_text, 1, "a list of words, the program first"),
    ports = LIST(port, 0, "a list of ports"),
    package_list = LIST(package, 0, "a list of package names"),
    components = LIST(component, 0, "a list of components"),
    home_paths = LIST(home_path, 0, "a list of paths"),
    variables = {.kind = SHAPE_MAP, .valid = is_variable, .item = &any_text,
                 .wanted = "an object of environment variables, with names like MY_NAME"},

    packages = OBJECT(ELSE("apt", package_list, "[]")),
    source = OBJECT(NEED("apt", url), NEED("suite", suite), ELSE("components", components, "[]"),
                    NEED("key", file)),
    package_file = OBJECT(NEED("url", url), NEED("sha256", sha256),
                          NEED("architecture", architecture)),
    download = OBJECT(NEED("url", url), NEED("sha256", sha256), NEED("to", file),
                      MAY("arch", architecture)),
    script = OBJECT(NEED("script", file), ELSE("scope", scope, "\"system\"")),
    service = OBJECT(NEED("name", identifier), NEED("command", command_line)),
    check = OBJECT(NEED("name", identifier), NEED("command", argv)),
    sources = LIST(source, 0, "a list of apt sources"),
    package_files = LIST(package_file, 0, "a list of package files"),
    downloads = LIST(download, 0, "a list of downloads"),
    scripts = LIST(script, 0, "a list of scripts"),
    services = LIST(service, 0, "a list of services"),
    checks = LIST(check, 0, "a list of checks"),

    install = OBJECT(ELSE("files", folder, "\".\""), MAY("python", file),
                     ELSE("packages", packages, "{}"), ELSE("sources", sources, "[]"),
                     ELSE("package_files", package_files, "[]"), ELSE("downloads", downloads, "[]"),
                     ELSE("run", scripts, "[]"), ELSE("services", services, "[]"),
                     ELSE("ports", ports, "[]")),
    window = OBJECT(MAY("class", line), MAY("instance", line), MAY("title", line)),
    ready = OBJECT(ELSE("window", flag, "false"), MAY("port", port), MAY("command", argv),
                   ELSE("timeout_s", seconds, "60")),
    launch = OBJECT(ELSE("at", moment, "\"boot\""), MAY("command", argv), MAY("window", window),
                    MAY("ready", ready), ELSE("env", variables, "{}")),
    app = OBJECT(ELSE("format", format, "1"), MAY("base", base), MAY("desktop_entry", entry),
                 ELSE("electron", flag, "false"), MAY("from_request", flag),
                 ELSE("install", install, "{}"), MAY("launch", launch),
                 ELSE("paths", home_paths, "[]"), ELSE("ready_checks", checks, "[]")),

    request_archive = OBJECT(NEED("kind", line), NEED("package", package),
                             ELSE("extra_packages", package_list, "[]")),
    request_repository = OBJECT(NEED("kind", line), NEED("package", package), NEED("uri", url),
                                NEED("suite", suite), ELSE("components", components, "[]"),
                                NEED("key_file", line), ELSE("extra_packages", package_list, "[]")),
    request_file = OBJECT(NEED("kind", line), NEED("url", url), NEED("sha256", sha256),
                          NEED("architecture", architecture),
                          ELSE("dependencies", package_list, "[]"),
                          ELSE("extra_packages", package_list, "[]")),
    request = OBJECT(NEED("kind", line), NEED("desktop_entry", entry), MAY("window_class", line),
                     ELSE("electron", flag, "false"), ELSE("open", flag, "false"));
/* clang-format on */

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

/* An entry stands for the command that opens it; alone, also for waiting for its window. */
static bool fill_launch(json_t *declaration, struct error *err)
{
    const char *name = json_get_text(declaration, "desktop_entry", NULL);
    if (name && !json_object_get(declaration, "launch")) {
        json_auto_t *usual = json_pack("{s{}s{sb}}", "window", "ready", "window", true);
        json_object_set_new(declaration, "launch", shape_read(&launch, usual, "launch", err));
    }
    json_t *how = json_object_get(declaration, "launch");
    if (!how || json_object_get(how, "command"))
        return true;
    if (!name)
        return refuse(err, "launch.command is missing. Give it, or desktop_entry.");
    json_object_set_new(how, "command",
                        json_pack("[sssss]", "env", "-C", COMPUTER_HOME, "gtk-launch", name));
    return true;
}

json_t *declaration_normalise(const json_t *given, struct error *err)
{
    /* Before all else, since a newer format has members that this one does not know. */
    if (json_get_number(given, "format", 0) > DECLARATION_FORMAT) {
        error_fill(err, ERROR_INVALID_REQUEST,
                   "format %g is newer than this carrel, which reads format %d. Upgrade carrel.",
                   json_get_number(given, "format", 0), DECLARATION_FORMAT);
        return NULL;
    }
    json_auto_t *result = shape_read(&app, given, "", err);
    const json_t *steps = json_object_get(result, "install");
    bool valid = result && fill_launch(result, err) && check_launch(result, err) &&
                 check_paths(json_object_get(result, "paths"), err) &&
                 check_names(json_object_get(result, "ready_checks"), "ready_checks", err) &&
                 check_names(json_object_get(steps, "services"), "install.services", err) &&
                 check_sources(json_object_get(steps, "sources"), err);
    return valid ? json_incref(result) : NULL;
}

static json_t *read_request_install(const json_t *given, struct error *err)
{
    static const struct {
        const char *kind;
        const struct shape *shape;
    } kinds[] = {
        {"archive", &request_archive},
        {"apt_repository", &request_repository},
        {"package_file", &request_file},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_is(json_get_text(given, "kind", NULL), kinds[i].kind))
            return shape_read(kinds[i].shape, given, "source.install", err);
    error_fill(err, ERROR_INVALID_REQUEST,
               "source.install.kind must be archive, apt_repository or package_file.");
    return NULL;
}

static json_t *render_install(json_t *from, const char *key_name)
{
    json_t *names = json_array();
    json_array_append(names, json_object_get(from, "package"));
    json_array_extend(names, json_object_get(from, "dependencies"));
    json_array_extend(names, json_object_get(from, "extra_packages"));
    json_t *result = json_pack("{s{so}}", "packages", "apt", names);
    if (json_object_get(from, "uri"))
        json_object_set_new(result, "sources",
                            json_pack("[{sOsOsOss}]", "apt", json_object_get(from, "uri"), "suite",
                                      json_object_get(from, "suite"), "components",
                                      json_object_get(from, "components"), "key", key_name));
    if (json_object_get(from, "url"))
        json_object_set_new(result, "package_files",
                            json_pack("[{sOsOsO}]", "url", json_object_get(from, "url"), "sha256",
                                      json_object_get(from, "sha256"), "architecture",
                                      json_object_get(from, "architecture")));
    return result;
}

json_t *declaration_from_request(const json_t *given, const char *key_name, struct error *err)
{
    json_auto_t *outer = json_deep_copy(given);
    json_object_del(outer, "install");
    json_auto_t *fields = shape_read(&request, outer, "source", err);
    json_auto_t *how = fields ? read_request_install(json_object_get(given, "install"), err) : NULL;
    if (!how)
        return NULL;
    json_auto_t *rendered =
        json_pack("{sb so s{ss s{sO*} s{sb}}}", "from_request", true, "install",
                  render_install(how, key_name), "launch", "at",
                  json_get_bool(fields, "open") ? "boot" : "demand", "window", "class",
                  json_object_get(fields, "window_class"), "ready", "window", true);
    json_copy_member(rendered, fields, "desktop_entry");
    json_copy_member(rendered, fields, "electron");
    return declaration_normalise(rendered, err);
}

/* The last part of a reverse domain name, or else all but a version at the end. */
static char *entry_stem(const char *desktop_entry)
{
    size_t size = strlen(desktop_entry);
    if (text_ends(desktop_entry, ".desktop"))
        size -= strlen(".desktop");
    AUTO_FREE char *stem = xstrndup(desktop_entry, size);
    if (text_matches(stem, "^([A-Za-z][^.]*\\.){2,}[^.]*$"))
        return xstrdup(strrchr(stem, '.') + 1);
    while (size > 0 && strchr(DIGITS ".", stem[size - 1]))
        size--;
    if (size > 0 && text_matches(stem + size - 1, "^[-_][0-9]+(\\.[0-9]+)*$"))
        stem[size - 1] = '\0';
    return TAKE(stem);
}

char *declaration_app_name(const char *desktop_entry)
{
    AUTO_FREE char *stem = entry_stem(desktop_entry);
    char name[DERIVED_NAME_BYTES + 1] = {0};
    size_t size = 0;
    for (const char *at = stem; *at && size < DERIVED_NAME_BYTES; at++) {
        if (isalnum((unsigned char)*at))
            name[size++] = (char)tolower((unsigned char)*at);
        else if (size > 0 && name[size - 1] != '-')
            name[size++] = '-';
    }
    if (size > 0 && name[size - 1] == '-')
        name[--size] = '\0';
    return xstrdup(size == 0 || text_is(name, "app") ? "app-app" : name);
}

int declaration_ready_timeout_s(const json_t *declaration)
{
    const json_t *how = json_object_get(declaration, "launch");
    double own = json_get_number(json_object_get(how, "ready"), "timeout_s", 0);
    bool at_boot = text_is(json_get_text(how, "at", NULL), "boot");
    return MAX(READY_LEAST_S, at_boot ? READY_MARGIN_S + (int)own : 0);
}

/* The tools that begin, list and end computers. */
#include "mcp/tool.h"

#include "proto/screen.h"
#include "proto/text.h"

#define LIMIT_EXTRA_PACKAGES 256

#define PACKAGE .pattern = "^[a-z0-9][a-z0-9+.-]+$", .form = "a Debian package name"
#define URL .accepts = is_url, .form = "an http:// or https:// URL with no user name or password"

static bool is_url(const char *text)
{
    return text_matches(text, "^https?://[^/?#@[:space:][:cntrl:]]+([/?#][^[:cntrl:]]*)?$");
}

static bool is_screen(const char *text)
{
    struct screen screen;
    return screen_parse(text, &screen);
}

static const struct variant installs[] = {
    {"archive", "package ", "extra_packages "},
    {"apt_repository", "package uri suite key_file ", "components extra_packages "},
    {"package_file", "url sha256 architecture ", "dependencies extra_packages "},
    {0},
};

static const struct field install[] = {
    {"kind", FIELD_TEXT,
     "archive: package, from the base's own archive. apt_repository: package, uri, suite, "
     "key_file, components. package_file: url, sha256, architecture, dependencies.",
     .required = true},
    {"package", FIELD_TEXT, "The package's name, such as mousepad.", PACKAGE},
    {"extra_packages", FIELD_LIST, "More packages. Recommended ones are not installed otherwise.",
     BETWEEN(0, LIMIT_EXTRA_PACKAGES), ITEM(.type = FIELD_TEXT, PACKAGE)},
    {"uri", FIELD_TEXT, "The repository's URL.", URL},
    {"suite", FIELD_TEXT, "Such as stable; ./ for a flat repository.",
     .pattern = "^([A-Za-z0-9][A-Za-z0-9._/-]*|\\./([A-Za-z0-9][A-Za-z0-9._/-]*)?|/)$",
     .form = "a suite such as stable, or ./"},
    {"components", FIELD_LIST, "Such as main.",
     ITEM(.type = FIELD_TEXT, .pattern = "^[A-Za-z0-9._-]+$", .form = "a component such as main")},
    {"key_file", FIELD_TEXT, "The host's file with the repository's OpenPGP public key.",
     AT_LEAST(1)},
    {"url", FIELD_TEXT, "The .deb file's URL.", URL},
    {"sha256", FIELD_TEXT, "Its checksum.", .pattern = "^[0-9a-f]{64}$",
     .form = "64 hexadecimal digits in lower case"},
    {"architecture", FIELD_TEXT, "The one that it was built for.", CHOICES("amd64", "arm64")},
    {"dependencies", FIELD_LIST, "Packages to install before it.",
     ITEM(.type = FIELD_TEXT, PACKAGE)},
    {0},
};

static const struct variant sources[] = {
    {"request", "desktop_entry install ", "window_class electron open "},
    {"bundle", "path ", ""},
    {0},
};

static const struct field source[] = {
    {"kind", FIELD_TEXT, "request: desktop_entry and install. bundle: path.", .required = true},
    {"desktop_entry", FIELD_TEXT, "The name of the app's .desktop file, such as org.xfce.mousepad.",
     BETWEEN(1, 255), .pattern = "^[A-Za-z0-9][A-Za-z0-9._-]*$",
     .form = "the name of a .desktop file, without its folder"},
    {"install", FIELD_OBJECT, "Where the app comes from.", .members = install,
     .variants = installs},
    {"window_class", FIELD_TEXT, "The WM_CLASS of the app's window, if you know it.",
     BETWEEN(1, 255)},
    {"electron", FIELD_BOOL, "True for Electron apps and Chromium, which need --no-sandbox."},
    {"open", FIELD_BOOL, "Open the app at the start, and wait until it is ready."},
    {"path", FIELD_TEXT, "A bundle's folder, or its tar or zip archive, on the host.", AT_LEAST(1)},
    {0},
};

const struct tool tool_start = {
    "start_build_computer",
    "Start Build Computer",
    "Starts a disposable, isolated Linux desktop with an app on it, and returns its computer_id "
    "and a screenshot. The id lasts until close_build_computer, or until this server ends. "
    "Example source: {\"kind\": \"request\", \"desktop_entry\": \"org.xfce.mousepad\", "
    "\"install\": {\"kind\": \"archive\", \"package\": \"mousepad\"}, \"open\": true}. Without "
    "open, the app is closed at the start: use the action launch, or the Applications menu, under "
    "Other. If desktop_entry is wrong, the error lists the right names. The first start of an app "
    "builds its image, which can take minutes; later starts take under a second. A bundle, made by "
    "save_build_computer or by hand, starts with its app open and its files in place, and can be "
    "reset.",
    {.type = FIELD_OBJECT,
     MEMBERS({"source", FIELD_OBJECT, "What to put on the computer.", .required = true,
              .members = source, .variants = sources},
             {"screenshot", FIELD_OBJECT, "Options for the first screenshot.",
              MEMBERS(REGION_FIELD("[x0, y0, x1, y1] to crop to."), FORMAT_FIELD, QUALITY_FIELD)},
             {"provider", FIELD_TEXT, "What runs the computer. Default auto.",
              CHOICES("auto", "local", "docker", "agentenv")},
             {"base", FIELD_TEXT,
              "ubuntu-24.04, debian-12 or debian-13. Default: the host's release.", BETWEEN(1, 64)},
             {"screen", FIELD_TEXT, "From 640x480 to 2000x2000. Default 1280x800.",
              .accepts = is_screen, .form = "a size from 640x480 to 2000x2000, such as 1280x800"},
             {"network", FIELD_TEXT, "Default none. outbound reaches public addresses only.",
              CHOICES("none", "outbound")},
             {"record", FIELD_BOOL,
              "Record the screen. Closing then returns the path of an evidence archive."})},
};

const struct tool tool_list = {
    "list_build_computers",
    "List Build Computers",
    "Lists this server's computers: computer_id, state, environment, provider, age_s and "
    "action_count.",
    {.type = FIELD_OBJECT},
    .read_only = true,
};

const struct tool tool_close = {
    "close_build_computer",
    "Close Build Computer",
    "Ends a computer, and all that is on it. Calls still running or waiting on it are cancelled. "
    "To keep its files, first use copy_build_computer_files or save_build_computer. If the close "
    "fails, the id stays valid: close it again.",
    {.type = FIELD_OBJECT, .common = tool_computer_id},
};

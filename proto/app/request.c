#include "proto/app/request.h"

#include <ctype.h>

#include "proto/app/declaration.h"
#include "proto/app/forms.h"
#include "proto/text.h"

#define LIMIT_EXTRA_PACKAGES 256
#define DERIVED_NAME_BYTES 48

static const struct variant installs[] = {
    {"archive", "package ", "extra_packages ", .help = "A package of the base's own archive."},
    {"apt_repository", "package uri suite key_file ", "components extra_packages ",
     .help = "A package of another apt repository."},
    {"package_file", "url sha256 architecture ", "dependencies extra_packages ",
     .help = "A .deb file."},
    {"appimage", "url sha256 architecture ", "extra_packages ", .help = "An AppImage."},
    {"tarball", "url sha256 architecture program ", "name extra_packages ",
     .help = "A tar archive with a program in it."},
    {0},
};

static const struct field install[] = {
    {"kind", FIELD_TEXT,
     "archive: package, from the base's own archive. apt_repository: package, uri, suite, "
     "key_file, components. package_file: url, sha256, architecture, dependencies. appimage: url, "
     "sha256, architecture. tarball: those, program, name.",
     .required = true},
    {"package", FIELD_TEXT, "The package's name, such as mousepad.", FORM_PACKAGE},
    {"extra_packages", FIELD_LIST, "More packages. Recommended ones are not installed otherwise.",
     BETWEEN(0, LIMIT_EXTRA_PACKAGES), ITEM(FIELD_TEXT, FORM_PACKAGE)},
    {"uri", FIELD_TEXT, "The repository's URL.", FORM_URL},
    {"suite", FIELD_TEXT, "Such as stable; ./ for a flat repository.", FORM_SUITE},
    {"components", FIELD_LIST, "Such as main.", ITEM(FIELD_TEXT, FORM_COMPONENT)},
    {"key_file", FIELD_TEXT, "The host's file with the repository's OpenPGP public key.", FORM_LINE,
     .on_host = true},
    {"url", FIELD_TEXT, "The file's URL.", FORM_URL},
    {"sha256", FIELD_TEXT, "Its checksum.", FORM_SHA256},
    {"architecture", FIELD_TEXT, "The one that it was built for.", ARCHITECTURES},
    {"dependencies", FIELD_LIST, "Packages to install before it.", ITEM(FIELD_TEXT, FORM_PACKAGE)},
    {"program", FIELD_TEXT, "Its path in the archive, such as firefox/firefox.", FORM_PROGRAM},
    {"name", FIELD_TEXT, "What the menu calls it.", FORM_TITLE},
    {0},
};

const struct variant source_kinds[] = {
    {"request", "desktop_entry install ", "window_class electron open ",
     .help = "An app to install."},
    {"bundle", "path ", "settings ", .help = "A saved or hand-written bundle."},
    {"snapshot", "snapshot_id ", .help = "A copy of a computer that was kept."},
    {0},
};

const struct field source_members[] = {
    {"kind", FIELD_TEXT, "request: desktop_entry and install. bundle: path. snapshot: snapshot_id.",
     .required = true},
    {"desktop_entry", FIELD_TEXT, "The name of the app's .desktop file, such as org.xfce.mousepad.",
     FORM_ENTRY},
    {"install", FIELD_OBJECT,
     "By kind. archive: package. apt_repository: package, uri, suite, key_file (host's), "
     "components. package_file (.deb), appimage, tarball: url, sha256, architecture; tarball also "
     "program, name. Any: extra_packages (recommended ones are left out).",
     .terse = true, .members = install, .variants = installs},
    {"window_class", FIELD_TEXT, "The WM_CLASS of the app's window, if you know it.", FORM_LINE},
    {"electron", FIELD_BOOL, "True for Electron apps and Chromium, which need --no-sandbox."},
    {"open", FIELD_BOOL, "Open the app at the start, and wait until it is ready."},
    {"path", FIELD_TEXT, "A bundle's folder, or its tar or zip archive, on the host.", AT_LEAST(1),
     .on_host = true},
    {"settings", SECRET_SETTINGS},
    {"snapshot_id", FIELD_TEXT, "The id that snapshot_build_computer returned."},
    {0},
};

static json_t *render_install(const json_t *from, const char *key_name)
{
    json_t *names = JSON_ARRAY(json_member(from, "package"));
    json_array_extend(names, json_object_get(from, "dependencies"));
    json_array_extend(names, json_object_get(from, "extra_packages"));
    json_t *result = JSON_OBJECT({"packages", JSON_OBJECT({"apt", names})});
    if (json_object_get(from, "uri"))
        JSON_PUT(result,
                 {"sources", JSON_ARRAY(JSON_OBJECT(
                                 {"apt", json_member(from, "uri")}, JSON_COPY(from, "suite"),
                                 JSON_COPY(from, "components"), {"key", json_text(key_name)}))});
    if (json_object_get(from, "url")) {
        AUTO_FREE char *list = xformat("%ss", json_get_text(from, "kind", ""));
        JSON_PUT(result, {list, JSON_ARRAY(JSON_COPY_MEMBERS(json_object(), from, "url", "sha256",
                                                             "architecture", "program", "name"))});
    }
    return result;
}

json_t *request_declare(const json_t *given, const char *key_name, struct error *err)
{
    static const struct field shape = {"source", FIELD_OBJECT, .members = source_members,
                                       .variants = source_kinds};
    json_auto_t *source = schema_check(&shape, given, SCHEMA_DOCUMENT, NULL, err);
    if (!source)
        return error_null(err, ERROR_INVALID_REQUEST, "%s", err ? err->text : "");
    json_t *launch =
        JSON_OBJECT({"at", json_string(json_get_bool(source, "open") ? "boot" : "demand")},
                    {"window", JSON_OBJECT({"class", json_member(source, "window_class")})},
                    {"ready", JSON_OBJECT({"window", json_true()})});
    json_auto_t *rendered =
        JSON_OBJECT({"from_request", json_true()}, JSON_COPY(source, "desktop_entry"),
                    JSON_COPY(source, "electron"),
                    {"install", render_install(json_object_get(source, "install"), key_name)},
                    {"launch", launch});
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
    while (size > 0 && strchr("0123456789.", stem[size - 1]))
        size--;
    if (size > 0 && text_matches(stem + size - 1, "^[-_][0-9]+(\\.[0-9]+)*$"))
        stem[size - 1] = '\0';
    return TAKE(stem);
}

char *request_app_name(const char *desktop_entry)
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

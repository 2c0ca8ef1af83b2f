/* The kinds of text in a declaration or a request, each as the type and form of a field. None can
 * add a word to a command, or a line to an apt source. */
#pragma once

#include "proto/schema/schema.h"

#define LIMIT_APP_NAME_BYTES 64

#define DEFAULT_LOCALE "C.UTF-8" /* every base has it */

bool form_is_name(const char *text); /* of an app, a service or a check */
bool form_is_package(const char *text);
bool form_is_entry(const char *text);
bool form_is_suite(const char *text);
bool form_is_component(const char *text);
bool form_is_sha256(const char *text);
bool form_is_url(const char *text);
bool form_is_line(const char *text);
bool form_is_variable(const char *text);
bool form_is_program(const char *text); /* its path in a tarball */
bool form_is_title(const char *text);   /* of a menu entry */
bool form_is_timezone(const char *text);
bool form_is_handle(const char *text);  /* of a secret */
bool form_is_setting(const char *text); /* a variable that stands for a secret */
char *form_lower(const char *text);

/* "de-DE" and "de_DE.utf8" give "de_DE.UTF-8". NULL for what is no locale in UTF-8. */
char *form_tidy_locale(const char *text);

#define FORM(test, words) .accepts = (test), .form = (words)
#define FORM_NAME FORM(form_is_name, "a name of at most 64 letters, digits, \".\", \"_\" and \"-\"")
#define FORM_PACKAGE                                                                               \
    FORM(form_is_package,                                                                          \
         "one package name: lower-case letters, digits, \"+\", \".\" and inner \"-\"")
#define FORM_ENTRY FORM(form_is_entry, "the name of a .desktop file, such as \"org.xfce.mousepad\"")
#define FORM_SUITE FORM(form_is_suite, "one suite, such as \"stable\", or \"./\" if flat")
#define FORM_COMPONENT FORM(form_is_component, "one component, such as \"main\"")
#define FORM_SHA256 .tidy = form_lower, FORM(form_is_sha256, "64 hexadecimal digits")
#define FORM_URL                                                                                   \
    FORM(form_is_url,                                                                              \
         "an http:// or https:// address in ASCII, with no space, user name or password")
#define FORM_LINE FORM(form_is_line, "one line of text")
#define FORM_PROGRAM                                                                               \
    FORM(form_is_program, "a path from the archive's top, such as \"app/bin/app\", in letters, "   \
                          "digits and \"._+@-\"")
#define FORM_TITLE FORM(form_is_title, "one line of at most 128 characters")
#define FORM_TIMEZONE FORM(form_is_timezone, "the name of a time zone, such as \"Europe/Berlin\"")
#define FORM_LOCALE                                                                                \
    .tidy = form_tidy_locale,                                                                      \
    .form = "a language and a country, such as \"de_DE\" or \"de_DE.UTF-8\""
#define ARCHITECTURES CHOICES("amd64", "arm64")
#define FORM_HANDLE                                                                                \
    FORM(form_is_handle,                                                                           \
         "a secret's handle: at most 63 lower-case letters, digits, \".\", \"_\" and \"-\"")
#define SECRET_SETTINGS                                                                            \
    FIELD_OBJECT,                                                                                  \
        "For a bundle with withheld files: each one's variable, and its secret's handle.",         \
        ITEM(FIELD_TEXT, FORM_HANDLE),                                                             \
        FORM(form_is_setting, "an object whose names are such as REA_NOTES_TOKEN")

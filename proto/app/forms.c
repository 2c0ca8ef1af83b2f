#include "proto/app/forms.h"

#include <ctype.h>

#include "proto/text.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define LETTERS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LIMIT_WORD_BYTES 255
#define LIMIT_URL_BYTES 4096
#define LIMIT_TITLE_CHARACTERS 128

static bool is_spelled(const char *text, const char *first, const char *rest)
{
    size_t size = strlen(text);
    return size > 0 && size <= LIMIT_WORD_BYTES && strchr(first, text[0]) &&
           strspn(text + 1, rest) == size - 1;
}

bool form_is_name(const char *text)
{
    return is_spelled(text, LETTERS DIGITS, LETTERS DIGITS "._-") &&
           strlen(text) <= LIMIT_APP_NAME_BYTES;
}

/* To apt, a final "-" means "remove". */
bool form_is_package(const char *text)
{
    return is_spelled(text, LOWER DIGITS, LOWER DIGITS "+.-") && text[1] && !text_ends(text, "-");
}

bool form_is_entry(const char *text)
{
    return is_spelled(text, LETTERS DIGITS, LETTERS DIGITS "._-");
}

bool form_is_suite(const char *text)
{
    return is_spelled(text, LETTERS DIGITS "./", LETTERS DIGITS "._/-");
}

bool form_is_component(const char *text)
{
    return is_spelled(text, LETTERS DIGITS "._-", LETTERS DIGITS "._-");
}

bool form_is_variable(const char *text)
{
    return is_spelled(text, LETTERS "_", LETTERS DIGITS "_");
}

bool form_is_sha256(const char *text)
{
    return strlen(text) == 64 && strspn(text, DIGITS "abcdef") == 64;
}

bool form_is_url(const char *text)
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

bool form_is_line(const char *text)
{
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            return false;
    return *text != '\0';
}

bool form_is_program(const char *text)
{
    return is_spelled(text, LETTERS DIGITS "_+@-", LETTERS DIGITS "._+@-/") &&
           !text_matches(text, "/([./]|$)");
}

bool form_is_title(const char *text)
{
    return form_is_line(text) && utf8_length(text, strlen(text)) <= LIMIT_TITLE_CHARACTERS;
}

char *form_lower(const char *text)
{
    char *lower = xstrdup(text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

bool form_is_timezone(const char *text)
{
    return text_matches(text, "^[A-Za-z][A-Za-z0-9_+-]{0,31}(/[A-Za-z0-9_+-]{1,32}){0,2}$");
}

char *form_tidy_locale(const char *text)
{
    if (!text_matches(text, "^(C|[a-z]{2,3}[_-][A-Z]{2})([.](UTF|utf)-?8)?$"))
        return NULL;
    char *name = xformat("%.*s.UTF-8", (int)strcspn(text, "."), text);
    name[strcspn(name, "_-.")] = text[0] == 'C' ? '.' : '_';
    return name;
}

bool form_is_handle(const char *text)
{
    return text_matches(text, "^[a-z0-9][a-z0-9._-]{0,62}$");
}

/* These three would change how agentenv is run. */
bool form_is_setting(const char *text)
{
    return text_matches(text, "^REA_[A-Z0-9_]{1,60}$") &&
           !text_matches(text,
                         "^REA_(AGENT_ENV_COMMAND|DOCKER_COMMAND|BUILD_COMPUTER_REA_ARCHIVE)$");
}

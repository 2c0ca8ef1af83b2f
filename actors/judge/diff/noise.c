#include "actors/judge/diff/noise.h"

#include <ctype.h>
#include <regex.h>

#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define UPKEEP_WORDS                                                                               \
    "modified modification updated changed edited accessed visited saved used opened mtime atime "
#define TIME_WORDS UPKEEP_WORDS "created creation added time timestamp stamp date last at "
#define FIRST_LIKELY_S 1e9 /* since 1970 */
#define LAST_LIKELY_S 4e9

/* Whether a name such as "lastUsed" or "last_used" has one of the words. */
static bool has_word(const char *name, const char *words)
{
    while (name && *name) {
        char word[32];
        size_t size = 0;
        while (isalpha((unsigned char)*name) && size < sizeof(word) - 1 &&
               !(size && isupper((unsigned char)*name) && islower((unsigned char)name[-1])))
            word[size++] = (char)tolower((unsigned char)*name++);
        word[size] = '\0';
        if (size && name_is_among(word, words))
            return true;
        name += !size;
    }
    return false;
}

static bool read_number(const json_t *value, double *number)
{
    *number = json_number_value(value);
    return json_is_number(value) || value_parse_number(json_plain_text(value), number);
}

/* In seconds, or in thousandths, millionths or billionths of them. */
static bool is_moment(const json_t *value)
{
    double number;
    if (!read_number(json_is_object(value) ? json_object_get(value, "integer") : value, &number))
        return task_is_timestamp(json_plain_text(value));
    for (int i = 0; i < 3 && number > LAST_LIKELY_S; i++)
        number /= 1000;
    return number >= FIRST_LIKELY_S && number <= LAST_LIKELY_S;
}

static bool find_generated(const char *text, regmatch_t *match)
{
    static regex_t pattern;
    static bool compiled;
    if (!compiled &&
        regcomp(&pattern,
                "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-9a-f]{32,}|"
                "[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}(:[0-9.]+)?(Z|[+-][0-9:]{2,5})?|"
                "[A-Z][a-z]{2} [A-Z][a-z]{2} +[0-9]{1,2} [0-9:]{8} [0-9]{4}",
                REG_EXTENDED) != 0)
        abort();
    compiled = true;
    return text && strpbrk(text, "0123456789") && regexec(&pattern, text, 1, match, 0) == 0;
}

bool noise_is_bookkeeping(const char *name, const json_t *value)
{
    double number;
    if (has_word(name, "revision ") || (has_word(name, "next ") && has_word(name, "id ")))
        return read_number(value, &number);
    return has_word(name, UPKEEP_WORDS) && is_moment(value);
}

bool noise_is_of_time(const char *name, const json_t *value)
{
    return noise_is_bookkeeping(name, value) || task_is_timestamp(json_plain_text(value)) ||
           (has_word(name, TIME_WORDS) && is_moment(value));
}

bool noise_is_generated(const char *name, const json_t *value)
{
    const char *text = json_plain_text(value);
    regmatch_t match;
    return noise_is_of_time(name, value) || (text && has_word(name, "uuid guid ")) ||
           (find_generated(text, &match) && match.rm_so <= 1 && strlen(text + match.rm_eo) <= 1);
}

bool noise_is_view_state(const char *outer_name, const char *name, const json_t *value)
{
    const char *text = json_plain_text(value);
    if (has_word(name, "recent recents mru geometry "))
        return true;
    if (text && text[strspn(text, "0123456789.,;x+- ")] && !name_is_among(text, "true false "))
        return false;
    return has_word(name, "cursor caret zoom scroll ") ||
           ((has_word(name, "window ") || has_word(outer_name, "window ")) &&
            has_word(name, "width height size position x y left top maximized fullscreen "));
}

bool noise_is_editors_element(const json_t *node)
{
    const char *name = xml_is_element(node) ? json_get_text(node, "name", NULL) : NULL;
    return text_ends(name, ":namedview") ||
           (text_is(name, "defs") && !json_array_size(xml_children(node)));
}

bool noise_is_editors_attribute(const json_t *element, const char *name, const json_t *before,
                                bool on_root)
{
    if (text_starts(name, "xmlns:") || (!before && text_is(name, "id")))
        return true;
    if (!on_root || !text_is(json_get_text(element, "name", ""), "svg"))
        return false;
    return strchr(name, ':') || (!before && text_is(name, "version"));
}

char *noise_steady_piece(const char *line)
{
    const char *best = line, *rest = line;
    size_t best_size = 0;
    for (bool more = true; more;) {
        regmatch_t match;
        more = find_generated(rest, &match);
        if (!more && rest == line)
            return NULL;
        size_t size = more ? (size_t)match.rm_so : strlen(rest);
        if (size > best_size) {
            best = rest;
            best_size = size;
        }
        rest += more ? match.rm_eo : 0;
    }
    return xstrndup(best, best_size);
}

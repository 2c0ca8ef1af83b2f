#include "actors/judge/check/verdict.h"

#include "proto/text.h"

struct verdict verdict_of(enum outcome outcome, const char *format, ...)
{
    struct verdict verdict = {outcome};
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);
    memcpy(verdict.text, text, utf8_prefix(text, strlen(text), sizeof(verdict.text) - 1));
    return verdict;
}

struct verdict verdict_of_count(const json_t *check, size_t count, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *counted = xvformat(format, args);
    va_end(args);
    long long least = json_get_int(check, "equals", json_get_int(check, "at_least", 0));
    long long most = json_get_int(check, "equals", json_get_int(check, "at_most", INT64_MAX));
    if ((long long)count >= least && (long long)count <= most)
        return DECIDED(true, "the number of %s is %zu", counted, count);
    bool is_short = (long long)count < least;
    return FAILED("the number of %s is %zu, and should be %s%lld", counted, count,
                  least == most ? ""
                  : is_short    ? "at least "
                                : "at most ",
                  is_short ? least : most);
}

bool check_is(const json_t *check, const char *kind)
{
    return text_is(json_get_text(check, "kind", ""), kind);
}

bool check_begins(const json_t *check, const char *kind_start)
{
    return text_starts(json_get_text(check, "kind", ""), kind_start);
}

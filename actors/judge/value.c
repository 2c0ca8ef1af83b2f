#include "actors/judge/value.h"

#include <float.h>
#include <math.h>
#include <sha2.h>
#include <stdio.h>

#include "proto/text.h"

bool value_same_number(double one, double other)
{
    if (one == other || fabs(one - other) > fabs(one) * 1e-13)
        return one == other;
    char first[32], second[32];
    snprintf(first, sizeof(first), "%.15g", one);
    snprintf(second, sizeof(second), "%.15g", other);
    return text_is(first, second);
}

bool value_is_near(double one, double other, double tolerance)
{
    /* In binary, 1.1 is a little more than 0.1 away from 1. */
    double slack = tolerance > 0 ? DBL_EPSILON * fmax(fabs(one), fabs(other)) : 0;
    return value_same_number(one, other) || fabs(one - other) <= tolerance + slack;
}

bool value_same(const json_t *one, const json_t *other)
{
    if (one == other || !one || !other)
        return one == other;
    if (json_is_number(one) && json_is_number(other) && (json_is_real(one) || json_is_real(other)))
        return value_same_number(json_number_value(one), json_number_value(other));
    json_t *member;
    if (json_is_array(one) && json_is_array(other)) {
        if (json_array_size(one) != json_array_size(other))
            return false;
        EACH_ITEM (member, one)
            if (!value_same(member, json_array_get(other, member_at)))
                return false;
        return true;
    }
    if (!json_is_object(one) || !json_is_object(other))
        return json_equal(one, other);
    const char *key;
    json_object_foreach ((json_t *)one, key, member)
        if (!value_same(member, json_object_get(other, key)))
            return false;
    return json_object_size(one) == json_object_size(other);
}

char *value_key(const json_t *value)
{
    return xcheck(json_dumps(value ? value : json_null(), JSON_COMPACT | JSON_ENCODE_ANY |
                                                              JSON_SORT_KEYS |
                                                              JSON_REAL_PRECISION(15)));
}

bool value_parse_number(const char *text, double *number)
{
    if (!text)
        return false;
    text += strspn(text, BLANKS);
    size_t size = strspn(text, "+-.0123456789eE");
    char *end;
    if (!size || text[size + strspn(text + size, BLANKS)])
        return false;
    *number = strtod(text, &end);
    return end == text + size && isfinite(*number);
}

char *value_collapse(const char *text)
{
    struct buf out = {0};
    while (*(text += strspn(text, BLANKS))) {
        size_t size = strcspn(text, BLANKS);
        buf_add(&out, " ", out.size > 0);
        buf_add(&out, text, size);
        text += size;
    }
    return buf_take(&out);
}

json_t *value_sha256(const void *bytes, size_t size)
{
    char digest[SHA256_DIGEST_STRING_LENGTH];
    return json_string(SHA256Data(size ? bytes : "", size, digest));
}

int64_t tally_add(json_t *tally, const char *key, int64_t amount)
{
    int64_t count = json_get_int(tally, key, 0) + amount;
    json_object_set_new_nocheck(tally, key, json_integer(count));
    return count;
}

json_t *tally_of(const json_t *strings)
{
    json_t *tally = json_object(), *string;
    EACH_ITEM (string, strings)
        tally_add(tally, json_string_value(string), 1);
    return tally;
}

struct excerpt excerpt_of(const json_t *value)
{
    struct excerpt excerpt;
    AUTO_FREE char *whole = value ? json_show(value) : xstrdup("nothing");
    size_t kept = utf8_prefix(whole, strlen(whole), sizeof(excerpt.text) - sizeof("..."));
    snprintf(excerpt.text, sizeof(excerpt.text), "%.*s%s", (int)kept, whole,
             whole[kept] ? "..." : "");
    return excerpt;
}

bool name_is_among(const char *name, const char *list)
{
    size_t size = strlen(name);
    for (; *list; list = strchr(list, ' ') + 1)
        if (*list == *name && strncmp(list, name, size) == 0 && list[size] == ' ')
            return true;
    return false;
}

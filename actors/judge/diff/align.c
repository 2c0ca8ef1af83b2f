#include "actors/judge/diff/align.h"

#include "actors/judge/value.h"

#define LIMIT_ALIGNED_EDITS 2000

/* Numbers that are equal where the members are. */
struct codes {
    long *items, count;
};

static struct codes encode(const json_t *list, size_t start, size_t end, json_t *known)
{
    struct codes codes = {xalloc((end - start) * sizeof(long)), (long)(end - start)};
    for (size_t i = start; i < end; i++) {
        AUTO_FREE char *key = value_key(json_array_get(list, i));
        if (!json_object_get(known, key))
            tally_add(known, key, (int64_t)json_object_size(known));
        codes.items[i - start] = json_get_int(known, key, 0);
    }
    return codes;
}

/* Myers's algorithm. For each number of edits it keeps how far each diagonal got in `before`. */
static long *reach_of(long *reaches, long edits, long diagonal)
{
    return &reaches[edits * (edits + 1) / 2 + (diagonal + edits) / 2];
}

static bool comes_by_adding(long *reaches, long edits, long diagonal)
{
    return diagonal == -edits ||
           (diagonal != edits && *reach_of(reaches, edits - 1, diagonal - 1) <
                                     *reach_of(reaches, edits - 1, diagonal + 1));
}

static long start_of(long *reaches, long edits, long diagonal)
{
    if (edits == 0)
        return 0;
    return comes_by_adding(reaches, edits, diagonal)
               ? *reach_of(reaches, edits - 1, diagonal + 1)
               : *reach_of(reaches, edits - 1, diagonal - 1) + 1;
}

static void trace_back(long *reaches, long edits, long diagonal, size_t offset, size_t *matches)
{
    for (; edits >= 0; edits--) {
        for (long x = start_of(reaches, edits, diagonal); x < *reach_of(reaches, edits, diagonal);
             x++)
            matches[offset + (size_t)x] = offset + (size_t)(x - diagonal);
        if (edits)
            diagonal += comes_by_adding(reaches, edits, diagonal) ? 1 : -1;
    }
}

static void match_codes(struct codes before, struct codes after, size_t offset, size_t *matches)
{
    long most = MIN(before.count + after.count, LIMIT_ALIGNED_EDITS);
    AUTO_FREE long *reaches = xalloc((size_t)((most + 1) * (most + 2) / 2) * sizeof(long));
    for (long edits = 0; edits <= most; edits++)
        for (long diagonal = -edits; diagonal <= edits; diagonal += 2) {
            long x = start_of(reaches, edits, diagonal);
            while (x < before.count && x - diagonal < after.count &&
                   before.items[x] == after.items[x - diagonal])
                x++;
            *reach_of(reaches, edits, diagonal) = x;
            if (x >= before.count && x - diagonal >= after.count) {
                trace_back(reaches, edits, diagonal, offset, matches);
                return;
            }
        }
}

size_t *align_lists(const json_t *before, const json_t *after)
{
    size_t start = 0, before_end = json_array_size(before), after_end = json_array_size(after);
    size_t *matches = xalloc(before_end * sizeof(*matches));
    for (size_t i = 0; i < before_end; i++)
        matches[i] = ALIGN_NONE;
    for (; start < MIN(before_end, after_end) &&
           value_same(json_array_get(before, start), json_array_get(after, start));
         start++)
        matches[start] = start;
    while (start < MIN(before_end, after_end) &&
           value_same(json_array_get(before, before_end - 1), json_array_get(after, after_end - 1)))
        matches[--before_end] = --after_end;
    if (start == before_end || start == after_end)
        return matches;
    json_auto_t *known = json_object();
    struct codes first = encode(before, start, before_end, known);
    struct codes second = encode(after, start, after_end, known);
    match_codes(first, second, start, matches);
    free(first.items);
    free(second.items);
    return matches;
}

#include "proto/words.h"

#include "proto/buf.h"

static void push(struct words *words, char *word)
{
    words->items = xrealloc(words->items, (words->count + 2) * sizeof(*words->items));
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void words_add_list(struct words *words, const char *const *list)
{
    for (; *list; list++)
        push(words, xstrdup(*list));
}

void words_format(struct words *words, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    push(words, xvformat(format, args));
    va_end(args);
}

bool words_contain(const struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

static int compare(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void words_sort(struct words *words)
{
    if (words->count > 1)
        qsort(words->items, words->count, sizeof(*words->items), compare);
}

const char *const *words_list(const struct words *words)
{
    static const char *const empty[] = {NULL};
    return words->items ? (const char *const *)words->items : empty;
}

char *words_join(const char *const *list, const char *separator)
{
    struct buf joined = {0};
    for (size_t i = 0; list[i]; i++)
        buf_format(&joined, "%s%s", i ? separator : "", list[i]);
    return buf_take(&joined);
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

#include "proto/memory.h"

#include <malloc.h>
#include <stdio.h>

void memory_tune(size_t kept_bytes)
{
    mallopt(M_ARENA_MAX, 1); /* or each of nng's threads would get a heap */
    mallopt(M_MMAP_THRESHOLD, (int)(kept_bytes / 2));
    mallopt(M_TRIM_THRESHOLD, (int)kept_bytes);
}

void free_at(void *pointer_address)
{
    free(take_at(pointer_address));
}

void *take_at(void *pointer_address)
{
    void *value;
    void *const none = NULL;
    memcpy(&value, pointer_address, sizeof(value));
    memcpy(pointer_address, &none, sizeof(none));
    return value;
}

void *xcheck(void *allocated)
{
    if (!allocated) {
        fputs("carrel: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *xalloc(size_t size)
{
    return xcheck(calloc(1, MAX(size, 1)));
}

void *xrealloc(void *old, size_t size)
{
    return xcheck(realloc(old, MAX(size, 1)));
}

char *xstrdup(const char *text)
{
    return xcheck(strdup(text));
}

char *xstrndup(const char *text, size_t size)
{
    return xcheck(strndup(text, size));
}

char *xvformat(const char *format, va_list args)
{
    char *text = NULL;
    return xcheck(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xformat(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvformat(format, args);
    va_end(args);
    return text;
}

/* Allocation that cannot fail (out of memory ends the process), and cleanup by scope. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> /* MIN, MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define UNUSED __attribute__((unused))

/* Frees the pointer when it leaves scope. Initialise it at its declaration. */
#define AUTO_FREE __attribute__((cleanup(free_at)))

/* Hands over a scoped pointer: gives its value and leaves NULL. */
#define TAKE(pointer) ((__typeof__(pointer))take_at(&(pointer)))

void free_at(void *pointer_address);
void *take_at(void *pointer_address);

/* Has malloc keep up to so much freed memory. Left alone it pays for fresh pages with each
 * screenshot, or keeps twice the largest for good. Call it before any thread is started. */
void memory_tune(size_t kept_bytes);

/* The memory is zeroed. */
void *xalloc(size_t size) __attribute__((returns_nonnull, malloc));
void *xrealloc(void *old, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t size) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
char *xvformat(const char *format, va_list args) PRINTF(1, 0) __attribute__((returns_nonnull));

/* Passes on what another library allocated, or ends the process if that is NULL. */
void *xcheck(void *allocated) __attribute__((returns_nonnull));

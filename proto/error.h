/* An error is a code for programs plus a sentence for people. */
#pragma once

#include "proto/memory.h"

enum error_code {
    /* What a tool call fails with. */
    ERROR_FAILED, /* execution_failure */
    ERROR_INVALID_REQUEST,
    ERROR_UNAVAILABLE, /* capability_unavailable */
    ERROR_CANCELLED,
    ERROR_CLEANUP_INCOMPLETE,
    ERROR_RESOURCE, /* resource_constraint */

    /* What the computer protocol refuses with. */
    ERROR_INVALID_ARGUMENT,
    ERROR_INVALID_PARAMS,
    ERROR_OUT_OF_BOUNDS,
    ERROR_UNAUTHORIZED,
    ERROR_PERMISSION_DENIED,
    ERROR_TARGET_UNAVAILABLE,
    ERROR_STALE_FRAME,
    ERROR_INPUT_BUSY,
    ERROR_LIMIT_EXCEEDED,
    ERROR_INTERNAL,
    ERROR_UNSUPPORTED,
    ERROR_DELIVERY_FAILED,
    ERROR_DEVICE_UNAVAILABLE,
    ERROR_TIMEOUT,

    ERROR_CODE_COUNT
};

struct error {
    enum error_code code;
    char text[2048];
};

struct error_kind {
    const char *name;
    const char *category; /* NULL for the computer protocol's codes */
    int http_status;
    bool retryable;
    bool may_have_applied;
};

const struct error_kind *error_kind(enum error_code code);

/* The code of that name, or ERROR_FAILED for an unknown name or NULL. */
enum error_code error_code_named(const char *name);

void error_fill(struct error *err, enum error_code code, const char *format, ...) PRINTF(3, 4);
void error_vfill(struct error *err, enum error_code code, const char *format, va_list args)
    PRINTF(3, 0);
void error_fill_errno(struct error *err, const char *format, ...) PRINTF(2, 3);
void error_fill_prefix(struct error *err, const char *format, ...) PRINTF(2, 3);

/* Inline, so that compilers and analyzers see that the macros below always give false. */
static inline bool error_false(void)
{
    return false;
}

/* These fill `err`, which may be NULL, and give false: `return error_set(...)`. */
#define error_set(err, code, ...) (error_fill(err, code, __VA_ARGS__), error_false())
/* "cannot <format>: <strerror>", as ERROR_FAILED. errno is kept. */
#define error_errno(err, ...) (error_fill_errno(err, __VA_ARGS__), error_false())
/* "<format>: <the text so far>", with the code kept. */
#define error_prefix(err, ...) (error_fill_prefix(err, __VA_ARGS__), error_false())

/* The same for a function that gives a pointer. */
#define error_null(...) (error_fill(__VA_ARGS__), NULL)
#define error_errno_null(...) (error_fill_errno(__VA_ARGS__), NULL)
#define error_prefix_null(...) (error_fill_prefix(__VA_ARGS__), NULL)

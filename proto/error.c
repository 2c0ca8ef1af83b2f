#include "proto/error.h"

#include <errno.h>
#include <stdio.h>

static const struct error_kind kinds[ERROR_CODE_COUNT] = {
    [ERROR_FAILED] = {"execution_failure", "execution_failure", 500, false, true},
    [ERROR_INVALID_REQUEST] = {"invalid_request", "invalid_input", 400, false, false},
    [ERROR_UNAVAILABLE] = {"capability_unavailable", "unsupported_provider", 501, false, false},
    [ERROR_CANCELLED] = {"cancelled", "cancelled", 500, true, true},
    [ERROR_CLEANUP_INCOMPLETE] = {"cleanup_incomplete", "execution_failure", 500, false, true},
    [ERROR_RESOURCE] = {"resource_constraint", "resource_constraint", 429, false, false},

    [ERROR_INVALID_ARGUMENT] = {"invalid_argument", NULL, 400, false, false},
    [ERROR_INVALID_PARAMS] = {"invalid_params", NULL, 400, false, false},
    [ERROR_OUT_OF_BOUNDS] = {"out_of_bounds", NULL, 400, false, false},
    [ERROR_UNAUTHORIZED] = {"unauthorized", NULL, 401, false, false},
    [ERROR_PERMISSION_DENIED] = {"permission_denied", NULL, 403, false, false},
    [ERROR_TARGET_UNAVAILABLE] = {"target_unavailable", NULL, 404, false, false},
    [ERROR_STALE_FRAME] = {"stale_frame", NULL, 409, true, false},
    [ERROR_INPUT_BUSY] = {"input_busy", NULL, 409, true, false},
    [ERROR_LIMIT_EXCEEDED] = {"limit_exceeded", NULL, 429, true, false},
    [ERROR_INTERNAL] = {"internal", NULL, 500, false, true},
    [ERROR_UNSUPPORTED] = {"unsupported", NULL, 501, false, false},
    [ERROR_DELIVERY_FAILED] = {"delivery_failed", NULL, 502, false, true},
    [ERROR_DEVICE_UNAVAILABLE] = {"device_unavailable", NULL, 503, true, false},
    [ERROR_TIMEOUT] = {"timeout", NULL, 504, false, true},
};

const struct error_kind *error_kind(enum error_code code)
{
    return &kinds[code];
}

enum error_code error_code_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return (enum error_code)i;
    return ERROR_FAILED;
}

void error_vfill(struct error *err, enum error_code code, const char *format, va_list args)
{
    if (!err)
        return;
    /* Formatted aside, since an argument may be the text that is being replaced. */
    AUTO_FREE char *text = xvformat(format, args);
    err->code = code;
    snprintf(err->text, sizeof(err->text), "%s", text);
}

void error_fill(struct error *err, enum error_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vfill(err, code, format, args);
    va_end(args);
}

void error_fill_errno(struct error *err, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *what = xvformat(format, args);
    va_end(args);
    error_fill(err, ERROR_FAILED, "cannot %s: %s", what, strerror(cause));
    errno = cause;
}

void error_fill_prefix(struct error *err, const char *format, ...)
{
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *prefix = xvformat(format, args);
    va_end(args);
    error_fill(err, err->code, "%s: %s", prefix, err->text);
}

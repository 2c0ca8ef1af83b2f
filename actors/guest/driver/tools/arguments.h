/* Every argument that a tool can take. Its check and its schema come from one row. */
#pragma once

#include "proto/error.h"
#include "proto/json.h"

#define LIMIT_CLICK_COUNT 3
#define LIMIT_TEXT_CHARACTERS 10000
#define LIMIT_PAUSE_MS 60000
#define LIMIT_DRAG_POINTS 50
#define LIMIT_DRAG_MS 10000
#define LIMIT_KEY_REPEAT 100
#define LIMIT_SCROLL_AMOUNT 100
#define LIMIT_CHORD_KEYS 16

enum argument {
    ARG_X,
    ARG_Y,
    ARG_PATH,
    ARG_BUTTON,
    ARG_COUNT,
    ARG_DURATION_MS,
    ARG_DIRECTION,
    ARG_AMOUNT,
    ARG_MODIFIERS,
    ARG_TEXT,
    ARG_KEYS,
    ARG_REPEAT,
    ARG_HOLD_MS,
    ARG_MS,
    ARG_REGION,
    ARG_FORMAT,
    ARG_QUALITY,
    ARG_FRAME_ID,
    ARG_SPACE,
    ARG_NORM_SCALE,
    ARG_SCREENSHOT,
    ARG_SETTLE,
    ARG_SETTLE_MS,
    ARGUMENT_COUNT
};

/* Sets of arguments are masks. */
#define ARG(name) (1U << ARG_##name)
#define ARGS_SPACE (ARG(FRAME_ID) | ARG(SPACE) | ARG(NORM_SCALE))
#define ARGS_POINT (ARG(X) | ARG(Y) | ARGS_SPACE)
#define ARGS_SETTLE (ARG(SETTLE) | ARG(SETTLE_MS))

/* A new object of those in the set, checked for type and range, without nulls. As the protocol
 * says, others are ignored. NULL on failure. */
json_t *arguments_read(unsigned taken, unsigned required, const json_t *given, struct error *err);

/* The JSON Schema of the set, as a new object. */
json_t *arguments_describe(unsigned taken, unsigned required);

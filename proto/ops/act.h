/* What can be done to a desktop. To add an action, add a row to `actions`, and serve its route in
 * the driver's table of tools. */
#pragma once

#include "proto/ops/op.h"

#define LIMIT_CLICK_COUNT 3
#define LIMIT_TEXT_CHARACTERS 10000
#define LIMIT_PAUSE_MS 60000
#define LIMIT_DRAG_POINTS 50
#define LIMIT_DRAG_MS 10000
#define LIMIT_KEY_REPEAT 100
#define LIMIT_SCROLL_AMOUNT 100
#define LIMIT_CHORD_KEYS 16
#define LIMIT_CHORDS 128
#define LIMIT_HOLD_MS 600000
#define LIMIT_JPEG_QUALITY 95
#define LIMIT_NORM_SCALE 1000000

extern const struct variant actions[];
extern const struct field action_members[];

#define REGION FIELD_LIST, BETWEEN(4, 4), ITEM(FIELD_NUMBER)
#define IMAGE_FORMAT                                                                               \
    FIELD_TEXT, "Default png, or jpeg where a PNG would pass 1 MB.", CHOICES("png", "jpeg")
#define IMAGE_QUALITY(most)                                                                        \
    FIELD_INT, "With format jpeg only. Up to 95; default 85.", BETWEEN(1, most)
#define IMAGE_SCALE                                                                                \
    FIELD_NUMBER, "Shrinks the image. Points are then its pixels.", BETWEEN(0.1, 1),               \
        .needs = ABILITY_VIEWS
#define IMAGE_POINTER FIELD_BOOL, "Draws the pointer in the image.", .needs = ABILITY_VIEWS

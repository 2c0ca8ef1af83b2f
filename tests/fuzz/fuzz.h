/* What the fuzz targets share. Each asserts what its parser promises, beyond not crashing. */
#pragma once

#include <assert.h>

#include "proto/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as a new buffer, which as text ends at its first NUL. */
struct buf fuzz_input(const uint8_t *data, size_t size);

/* Takes the first line off the input, and gives it without its end. The caller frees it. */
char *fuzz_take_line(struct buf *input);

/* Takes what comes before the first form feed off the input, and that too. */
struct buf fuzz_take_part(struct buf *input);

/* Whether the value can be written as JSON, which needs each string to be UTF-8. */
bool fuzz_can_write(const json_t *value);

bool fuzz_same(const struct buf *one, const struct buf *other);

/* Whether the bytes are one JSON value with no line end in it. */
bool fuzz_is_json_line(const char *bytes, size_t size);

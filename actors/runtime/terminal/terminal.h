/* What a command prints for people. Text may have come from a computer, so it is made harmless
 * here. */
#pragma once

#include <stdio.h>

#include "proto/json.h"

enum tone {
    TONE_PLAIN,
    TONE_STRONG,
    TONE_DIM,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD
};

/* Appends the text, with control characters, marks that reorder text and bytes that are not UTF-8
 * spelt out, as in \x1b or \u202e. Line ends and tabs stay only if `keep_layout` is set. */
void terminal_escape(struct buf *out, const char *text, size_t size, bool keep_layout);

/* The columns that escaped text takes up. */
size_t terminal_width(const char *text);

/* The width of stdout, or 0 if that is no terminal. */
size_t terminal_columns(void);

/* Writes escaped text with its layout. Only a terminal gets the tone, and only without NO_COLOR. */
void terminal_write(FILE *stream, enum tone tone, const char *text, size_t size);
void terminal_print(enum tone tone, const char *format, ...) PRINTF(2, 3);

/* One line of JSON, all in ASCII, on stdout. */
void terminal_print_json(const json_t *value);

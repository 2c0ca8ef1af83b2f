/* Python's text, cut into tokens and statements. Nothing here runs any of it. */
#pragma once

#include "proto/buf.h"
#include "proto/error.h"

#define LIMIT_PYTHON_TOKENS 1000000
#define LIMIT_PYTHON_DEPTH 200

enum token_kind {
    TOKEN_END, /* of a statement */
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING, /* with its prefix and its quotes */
    TOKEN_MARK,   /* a bracket, a comma, an operator... */
};

struct token {
    enum token_kind kind;
    const char *text; /* lent by the source */
    size_t size;
    int line;
    bool indented; /* whether its statement is */
};

/* Adds the tokens to `out`, as an array. Each statement ends in a TOKEN_END, and its brackets
 * match. The source is UTF-8 with no carriage return. An error begins "line N: ". */
bool tokens_split(const char *source, struct buf *out, struct error *err);

bool token_is(const struct token *token, const char *text);

/* Whether it is one of the words, each of which has a space before and after it. */
bool token_is_among(const struct token *token, const char *words);

/* Appends what a string stands for. It fails on one that is formatted, or is not text. */
bool token_read_string(const struct token *token, struct buf *out, struct error *err);

#define refuse_line(err, line, ...)                                                                \
    (error_fill(err, ERROR_INVALID_REQUEST, __VA_ARGS__), error_prefix(err, "line %d", line))

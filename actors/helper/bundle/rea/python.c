#include "actors/helper/bundle/rea/python.h"

#include <errno.h>
#include <math.h>

#include "actors/helper/bundle/rea/python_tokens.h"
#include "proto/text.h"

#define LIMIT_NAMED_CONSTANTS 16
#define SHOWN_BYTES 60
#define MUTATORS                                                                                   \
    " add append clear discard extend insert pop popitem remove reverse setdefault sort update "

struct python {
    char *file;
    struct buf source, split;
    const struct token *tokens, *end;
    json_t *constants; /* by name, once read */
    json_t *values;    /* all that were read... */
    struct buf lines;  /* ...and the line of each, as an int */
};

struct reader {
    struct python *python;
    const struct token *at;
    const char *makers; /* NULL where only literals may stand */
    struct error *err;
    int named; /* how often it has met a constant's name */
};

#define refuse_here(reader, ...)                                                                   \
    (refuse_line((reader)->err, (reader)->at->line, __VA_ARGS__) ? NULL : (json_t *)NULL)

static json_t *read_value(struct reader *reader);
static json_t *find_constant(struct python *python, const char *name, struct error *err);

/* Python reads each kind of line end as a line feed, in strings too. */
static bool take_source(struct buf *source, const char *bytes, size_t size, struct error *err)
{
    size_t mark = strlen(UTF8_MARK);
    size_t at = size >= mark && memcmp(bytes, UTF8_MARK, mark) == 0 ? mark : 0;
    for (int line = 1; at < size;) {
        uint32_t code = 0;
        size_t length = utf8_decode(bytes + at, size - at, &code);
        if (length == 0 || code == 0)
            return refuse_line(err, line, "it is not text. Save the file as UTF-8.");
        buf_add(source, code == '\r' ? "\n" : bytes + at, length);
        line += code == '\r' || code == '\n';
        at += length + (code == '\r' && at + 1 < size && bytes[at + 1] == '\n');
    }
    return true;
}

struct python *python_open(const char *file, const char *bytes, size_t size, struct error *err)
{
    AUTO_PYTHON struct python *python = xalloc(sizeof(*python));
    *python = (struct python){xstrdup(file), .constants = json_object(), .values = json_array()};
    buf_reserve(&python->split, sizeof(struct token)); /* so that no tokens have an address too */
    if (!take_source(&python->source, bytes, size, err) ||
        !tokens_split(buf_text(&python->source), &python->split, err))
        return error_prefix_null(err, "%s", file);
    python->tokens = (const void *)python->split.data;
    python->end = python->tokens + python->split.size / sizeof(struct token);
    return TAKE(python);
}

void python_close(struct python **python)
{
    if (!*python)
        return;
    free((*python)->file);
    buf_free(&(*python)->source);
    buf_free(&(*python)->split);
    buf_free(&(*python)->lines);
    json_decref((*python)->constants);
    json_decref((*python)->values);
    free(TAKE(*python));
}

/* Takes the value, and lends it back. */
static json_t *keep(struct reader *reader, const struct token *start, json_t *value)
{
    json_array_append_new(reader->python->values, value);
    buf_add(&reader->python->lines, &start->line, sizeof(start->line));
    return value;
}

bool python_blame(const struct python *python, const json_t *value, struct error *err)
{
    int line = 1;
    const json_t *kept;
    EACH_ITEM (kept, python->values)
        if (kept == value)
            memcpy(&line, python->lines.data + kept_at * sizeof(line), sizeof(line));
    return error_prefix(err, "%s: line %d", python->file, line);
}

static bool skip(struct reader *reader, const char *mark)
{
    bool found = token_is(reader->at, mark);
    reader->at += found;
    return found;
}

static json_t *refuse_token(const struct reader *reader)
{
    const struct token *token = reader->at;
    if (token->kind == TOKEN_END)
        return refuse_here(reader, "a value is missing.");
    return refuse_here(reader,
                       "\"%.*s\" is not part of a literal, and carrel runs no Python. Write the "
                       "value out.",
                       (int)utf8_prefix(token->text, token->size, SHOWN_BYTES), token->text);
}

static json_t *read_strings(struct reader *reader)
{
    const struct token *start = reader->at;
    AUTO_BUF struct buf text = {0};
    for (; reader->at->kind == TOKEN_STRING; reader->at++)
        if (!token_read_string(reader->at, &text, reader->err))
            return NULL;
    return keep(reader, start, json_bytes(buf_text(&text), text.size));
}

/* A new number, or NULL. */
static json_t *parse_number(const char *digits, int sign)
{
    const char *prefix = digits[0] == '0' && digits[1] ? strchr("bBoOxX", digits[1]) : NULL;
    int base = !prefix ? 10 : strchr("bB", *prefix) ? 2 : strchr("oO", *prefix) ? 8 : 16;
    const char *first = digits + (prefix ? 2 : 0);
    char *rest;
    errno = 0;
    long long whole = strtoll(first, &rest, base);
    /* To some a leading zero means octal, and to Python it is a mistake. */
    if (*first && !*rest && errno == 0)
        return base == 10 && *first == '0' && whole != 0 ? NULL : json_integer(sign * whole);
    double real = strtod(digits, &rest);
    return !prefix && !*rest && isfinite(real) ? json_real(sign * real) : NULL;
}

static json_t *read_number(struct reader *reader, int sign)
{
    AUTO_BUF struct buf digits = {0};
    for (size_t i = 0; i < reader->at->size; i++)
        buf_add(&digits, reader->at->text + i, reader->at->text[i] != '_');
    json_t *number =
        reader->at->kind == TOKEN_NUMBER ? parse_number(buf_text(&digits), sign) : NULL;
    return number ? keep(reader, reader->at++, number) : refuse_token(reader);
}

/* After an item: passes its comma, or finds the closing bracket. */
static bool end_item(struct reader *reader, const char *closing)
{
    return skip(reader, ",") || token_is(reader->at, closing) || refuse_token(reader);
}

static json_t *read_items(struct reader *reader, json_t *list, const char *closing)
{
    while (!skip(reader, closing)) {
        json_t *item = read_value(reader);
        if (!item || !end_item(reader, closing))
            return NULL;
        json_array_append(list, item);
    }
    return list;
}

static bool read_member(struct reader *reader, json_t *object, const char *key, const char *closing)
{
    if (json_object_get(object, key))
        return refuse_here(reader, "\"%.60s\" is given twice.", key);
    json_t *value = read_value(reader);
    return value && json_object_set(object, key, value) == 0 && end_item(reader, closing);
}

/* A dict, unless its first item has no colon after it. */
static json_t *read_braces(struct reader *reader, const struct token *start)
{
    json_t *object = keep(reader, start, json_object());
    while (!skip(reader, "}")) {
        json_t *key = read_value(reader);
        if (!key)
            return NULL;
        if (json_object_size(object) == 0 && !token_is(reader->at, ":")) {
            json_t *set = keep(reader, start, JSON_ARRAY(json_incref(key)));
            return end_item(reader, "}") ? read_items(reader, set, "}") : NULL;
        }
        if (!json_is_string(key))
            return refuse_here(reader, "a key must be a string.");
        if (!skip(reader, ":"))
            return refuse_token(reader);
        if (!read_member(reader, object, json_string_value(key), "}"))
            return NULL;
    }
    return object;
}

/* One value with no comma is that value, and no tuple. */
static json_t *read_parentheses(struct reader *reader, const struct token *start)
{
    json_t *list = read_items(reader, keep(reader, start, json_array()), ")");
    return json_array_size(list) == 1 && !token_is(reader->at - 2, ",") ? json_array_get(list, 0)
                                                                        : list;
}

static json_t *read_keywords(struct reader *reader, const struct token *start)
{
    json_t *object = keep(reader, start, json_object());
    while (!skip(reader, ")")) {
        if (reader->at->kind != TOKEN_NAME || !token_is(reader->at + 1, "="))
            return refuse_here(reader, "each argument must be given as KEYWORD=VALUE.");
        AUTO_FREE char *keyword = xstrndup(reader->at->text, reader->at->size);
        reader->at += 2;
        if (!read_member(reader, object, keyword, ")"))
            return NULL;
    }
    return object;
}

/* Such as frozenset([...]). */
static json_t *read_collection(struct reader *reader, const struct token *start)
{
    json_t *operands = read_items(reader, keep(reader, start, json_array()), ")");
    if (json_array_size(operands) == 0)
        return operands;
    if (json_array_size(operands) == 1 && json_is_array(json_array_get(operands, 0)))
        return json_array_get(operands, 0);
    reader->at = start;
    return refuse_token(reader);
}

/* A small file could otherwise stand for a huge value, by naming a constant many times. */
static json_t *read_named(struct reader *reader)
{
    if (++reader->named > LIMIT_NAMED_CONSTANTS)
        return refuse_here(reader, "it names over %d constants. Write the values out.",
                           LIMIT_NAMED_CONSTANTS);
    AUTO_FREE char *name = xstrndup(reader->at->text, reader->at->size);
    json_t *value = find_constant(reader->python, name, reader->err);
    if (!value || !json_object_get(reader->python->constants, name))
        return value ? refuse_token(reader) : NULL;
    reader->at++;
    return value;
}

static json_t *read_name(struct reader *reader)
{
    const struct token *name = reader->at;
    if (token_is_among(name, " None True False ")) {
        reader->at++;
        return token_is(name, "None") ? json_null() : json_boolean(token_is(name, "True"));
    }
    if (!token_is(name + 1, "("))
        return reader->makers ? read_named(reader) : refuse_token(reader);
    bool collects = token_is_among(name, " frozenset set tuple list ");
    if (!collects && !(reader->makers && token_is_among(name, reader->makers)))
        return refuse_token(reader);
    reader->at += 2;
    return collects ? read_collection(reader, name) : read_keywords(reader, name);
}

/* The value is lent. It recurses no deeper than brackets nest. */
static json_t *read_value(struct reader *reader)
{
    const struct token *start = reader->at;
    if (start->kind == TOKEN_STRING)
        return read_strings(reader);
    if (start->kind == TOKEN_NAME)
        return read_name(reader);
    if (skip(reader, "["))
        return read_items(reader, keep(reader, start, json_array()), "]");
    if (skip(reader, "{"))
        return read_braces(reader, start);
    if (skip(reader, "("))
        return read_parentheses(reader, start);
    return read_number(reader, skip(reader, "-") ? -1 : 1);
}

static const struct token *next_statement(const struct token *at)
{
    while (at->kind != TOKEN_END)
        at++;
    return at + 1;
}

/* What follows the "=" of `NAME = ...` or `NAME: TYPE = ...`; NULL for any other statement. */
static const struct token *find_assigned(const struct token *first)
{
    const struct token *at = first + 1;
    if (token_is(at, ":"))
        while (at->kind != TOKEN_END && !token_is(at, "="))
            at++;
    return first->kind == TOKEN_NAME && token_is(at, "=") &&
                   !token_is_among(first, " else try finally except ")
               ? at + 1
               : NULL;
}

/* Functions and other constants may use a constant. Any other statement that names it is suspect.
 */
static bool may_change(const struct token *first, const struct token *name, bool in_definition)
{
    if (name == first || token_is_among(first, " del global ") ||
        (token_is(name + 1, ".") && token_is_among(name + 2, MUTATORS)))
        return true;
    if (in_definition || token_is(first, "@"))
        return false;
    return !find_assigned(first) || (token_is(name - 1, "=") && token_is(name + 1, "="));
}

static bool check_statement(const struct token *first, const char *name, bool in_definition,
                            struct error *err)
{
    for (const struct token *at = first; at->kind != TOKEN_END; at++)
        if (token_is(at, name) && (at == first || !token_is(at - 1, ".")) &&
            may_change(first, at, in_definition))
            return refuse_line(err, at->line,
                               "this may change %s, and carrel runs no Python. Give %s its value "
                               "in one assignment of a literal.",
                               name, name);
    return true;
}

static json_t *find_constant(struct python *python, const char *name, struct error *err)
{
    json_t *value = json_object_get(python->constants, name);
    if (value)
        return value;
    bool in_definition = false;
    for (const struct token *first = python->tokens; first < python->end;
         first = next_statement(first)) {
        if (!first->indented)
            in_definition = token_is_among(first, " def async class ");
        struct reader reader = {python, .err = err};
        if (!value && !first->indented && token_is(first, name))
            reader.at = find_assigned(first);
        if (reader.at ? !(value = read_value(&reader))
                      : !check_statement(first, name, in_definition, err))
            return NULL;
        if (reader.at && reader.at->kind != TOKEN_END)
            return refuse_token(&reader);
    }
    if (value)
        json_object_set(python->constants, name, value);
    return value ? value : json_null();
}

json_t *python_constant(struct python *python, const char *name, json_type type, bool needed,
                        struct error *err)
{
    json_t *value = find_constant(python, name, err);
    if (!value)
        return error_prefix_null(err, "%s", python->file);
    if (json_typeof(value) == type || (json_is_null(value) && !needed))
        return value;
    error_fill(err, ERROR_INVALID_REQUEST, "%s must be assigned a %s, at the top of the module.",
               name,
               type == JSON_STRING  ? "string"
               : type == JSON_ARRAY ? "list"
                                    : "dict");
    python_blame(python, value, err);
    return NULL;
}

/* The first decorator of that class, or else the class itself; or NULL. The last such class counts.
 */
static const struct token *find_class(const struct python *python, const char *name)
{
    const struct token *found = NULL, *decorated = NULL;
    for (const struct token *first = python->tokens; first < python->end;
         first = next_statement(first)) {
        decorated = decorated ? decorated : first;
        if (!first->indented && token_is(first, "class") && token_is(first + 1, name))
            found = decorated;
        if (!token_is(first, "@"))
            decorated = NULL;
    }
    return found;
}

static json_t *read_decorator(struct reader *reader, const char *decorator, const char *known)
{
    json_t *keywords = NULL;
    const struct token *top = reader->at;
    bool in_class = false;
    for (const struct token *first = top;
         first < reader->python->end && (first->indented || !in_class);
         first = next_statement(first)) {
        in_class |= token_is(first, "class");
        if (!token_is(first, "@"))
            continue;
        reader->at = first + 1;
        if (!token_is_among(reader->at, known))
            return refuse_here(reader,
                               "this decorator needs the class to run, and carrel runs no Python.");
        if (in_class || !skip(reader, decorator))
            continue;
        if (keywords || !skip(reader, "("))
            return refuse_here(reader, "the class must have one @%s(...).", decorator);
        if (!(keywords = read_keywords(reader, first)))
            return NULL;
        if (reader->at->kind != TOKEN_END)
            return refuse_token(reader);
    }
    reader->at = top;
    return keywords ? keywords : refuse_here(reader, "the class has no @%s(...).", decorator);
}

json_t *python_decorator(struct python *python, const char *class_name, const char *decorator,
                         const char *makers, const char *known, struct error *err)
{
    struct reader reader = {python, find_class(python, class_name), makers, err, 0};
    if (!reader.at)
        return error_null(err, ERROR_INVALID_REQUEST, "%s: line 1: the module has no class %.100s.",
                          python->file, class_name);
    json_t *keywords = read_decorator(&reader, decorator, known);
    return keywords ? keywords : error_prefix_null(err, "%s", python->file);
}

#include "actors/helper/bundle/rea/python_tokens.h"

#include <ctype.h>

#include "proto/text.h"

#define OPENING "([{"
#define CLOSING ")]}"
#define STRING_PREFIXES "rRbBuUfFtT"

struct scanner {
    const char *at;
    int line;
    bool in_statement, indented;
    struct token open[LIMIT_PYTHON_DEPTH];
    size_t depth;
    struct buf *out;
};

bool token_is(const struct token *token, const char *text)
{
    return token->size == strlen(text) && memcmp(token->text, text, token->size) == 0;
}

bool token_is_among(const struct token *token, const char *words)
{
    if (token->kind != TOKEN_NAME)
        return false;
    AUTO_FREE char *word = xformat(" %.*s ", (int)token->size, token->text);
    return strstr(words, word) != NULL;
}

static bool is_in_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || (unsigned char)letter >= 0x80;
}

static size_t count_quotes(const char *quote)
{
    return quote[1] == *quote && quote[2] == *quote ? 3 : 1;
}

/* Gives what follows the string, or NULL if it has no end. */
static const char *skip_string(const char *quote)
{
    size_t quotes = count_quotes(quote);
    for (const char *at = quote + quotes; *at && (*at != '\n' || quotes == 3); at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (strncmp(at, quote, quotes) == 0)
            return at + quotes;
    }
    return NULL;
}

static const char *skip_number(const char *at)
{
    bool decimal = at[0] != '0' || tolower((unsigned char)at[1]) != 'x';
    for (at++; is_in_name(*at) || *at == '.' ||
               (decimal && (*at == '+' || *at == '-') && strchr("eE", at[-1]));)
        at++;
    return at;
}

/* Gives what follows the token at `at`, or NULL. */
static const char *skip_token(const char *at, enum token_kind *kind)
{
    size_t prefix = strspn(at, STRING_PREFIXES);
    if (prefix <= 2 && (at[prefix] == '"' || at[prefix] == '\'')) {
        *kind = TOKEN_STRING;
        return skip_string(at + prefix);
    }
    if (isdigit((unsigned char)at[*at == '.'])) {
        *kind = TOKEN_NUMBER;
        return skip_number(at);
    }
    *kind = is_in_name(*at) ? TOKEN_NAME : TOKEN_MARK;
    if (*kind == TOKEN_MARK)
        return at + (at[1] == '=' && strchr("=!<>+-*/%&|^:@", *at) ? 2 : 1);
    while (is_in_name(*at))
        at++;
    return at;
}

static bool match_bracket(struct scanner *scanner, const struct token *token, struct error *err)
{
    const char *closing = strchr(CLOSING, *token->text);
    if (closing && (scanner->depth == 0 ||
                    *scanner->open[--scanner->depth].text != OPENING[closing - CLOSING]))
        return refuse_line(err, token->line, "its \"%c\" closes no bracket of that kind.",
                           *closing);
    if (!strchr(OPENING, *token->text))
        return true;
    if (scanner->depth == LIMIT_PYTHON_DEPTH)
        return refuse_line(err, token->line, "brackets nest deeper than the limit of %d.",
                           LIMIT_PYTHON_DEPTH);
    scanner->open[scanner->depth++] = *token;
    return true;
}

static bool add_token(struct scanner *scanner, struct error *err)
{
    struct token token = {
        .text = scanner->at, .line = scanner->line, .indented = scanner->indented};
    const char *end = skip_token(scanner->at, &token.kind);
    if (!end)
        return refuse_line(err, token.line, "a string has no end.");
    if (scanner->out->size / sizeof(token) >= LIMIT_PYTHON_TOKENS)
        return refuse_line(err, token.line, "the file is over the limit of %d tokens.",
                           LIMIT_PYTHON_TOKENS);
    token.size = (size_t)(end - token.text);
    for (; scanner->at < end; scanner->at++)
        scanner->line += *scanner->at == '\n';
    scanner->in_statement = true;
    buf_add(scanner->out, &token, sizeof(token));
    return match_bracket(scanner, &token, err);
}

static void end_statement(struct scanner *scanner)
{
    const struct token end = {TOKEN_END, "", 0, scanner->line, scanner->indented};
    if (scanner->in_statement)
        buf_add(scanner->out, &end, sizeof(end));
    scanner->in_statement = false;
}

static void end_line(struct scanner *scanner)
{
    if (scanner->depth == 0) {
        end_statement(scanner);
        scanner->indented = scanner->at[1] == ' ' || scanner->at[1] == '\t';
    }
    scanner->at++;
    scanner->line++;
}

bool tokens_split(const char *source, struct buf *out, struct error *err)
{
    struct scanner scanner = {.at = source, .line = 1, .out = out};
    while (*(scanner.at += strspn(scanner.at, " \t\f"))) {
        if (*scanner.at == '#') {
            scanner.at += strcspn(scanner.at, "\n");
        } else if (*scanner.at == '\n') {
            end_line(&scanner);
        } else if (*scanner.at == '\\' && scanner.at[1] == '\n') {
            scanner.at += 2;
            scanner.line++;
        } else if (*scanner.at == ';' && scanner.depth == 0) {
            end_statement(&scanner);
            scanner.at++;
        } else if (!add_token(&scanner, err)) {
            return false;
        }
    }
    end_statement(&scanner);
    const struct token *open = scanner.depth ? &scanner.open[scanner.depth - 1] : NULL;
    return !open || refuse_line(err, open->line, "its \"%c\" is never closed.", *open->text);
}

/* Reads up to `most` digits, and gives their count. */
static size_t read_digits(const char **at, size_t most, int base, uint32_t *code)
{
    char digits[9] = {0};
    size_t count = 0;
    for (; count < most && **at && strchr(base == 8 ? "01234567" : "0123456789abcdefABCDEF", **at);)
        digits[count++] = *(*at)++;
    *code = (uint32_t)strtoul(digits, NULL, base);
    return count;
}

/* `at` is just past the backslash. It is false for what is no character, or is NUL. */
static bool read_code(const char **at, uint32_t *code)
{
    size_t size = **at == 'x' ? 2 : **at == 'u' ? 4 : **at == 'U' ? 8 : 0;
    *at += size > 0;
    if (size > 0 ? read_digits(at, size, 16, code) != size : read_digits(at, 3, 8, code) == 0)
        return false;
    /* As JSON spells a character beyond U+FFFF. */
    if (*code >= 0xD800 && *code < 0xDC00 && strncmp(*at, "\\u", 2) == 0) {
        uint32_t low;
        *at += 2;
        if (read_digits(at, 4, 16, &low) != 4 || low < 0xDC00 || low > 0xDFFF)
            return false;
        *code = 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00);
    }
    return *code > 0 && *code <= 0x10FFFF && (*code < 0xD800 || *code > 0xDFFF);
}

static bool read_escape(const char **at, struct buf *out)
{
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const char *letter = strchr(letters, **at);
    uint32_t code;
    if (letter || **at == '\n') {
        buf_add(out, letter ? meanings + (letter - letters) : "", letter != NULL);
        ++*at;
    } else if (!strchr("xuUN01234567", **at)) {
        buf_add_text(out, "\\");
    } else if (read_code(at, &code)) {
        utf8_encode(out, code);
    } else {
        return false;
    }
    return true;
}

bool token_read_string(const struct token *token, struct buf *out, struct error *err)
{
    size_t prefix = strspn(token->text, STRING_PREFIXES);
    if (prefix > strspn(token->text, "rRuU"))
        return refuse_line(err, token->line,
                           "a string led by %.*s is no plain text. Write its value out.",
                           (int)prefix, token->text);
    bool raw = strspn(token->text, "rR") > 0;
    size_t quotes = count_quotes(token->text + prefix);
    const char *end = token->text + token->size - quotes;
    for (const char *at = token->text + prefix + quotes; at < end;) {
        if (*at++ != '\\' || raw)
            buf_add(out, at - 1, 1);
        else if (!read_escape(&at, out))
            return refuse_line(err, token->line,
                               "a string has an escape for NUL, for half a character or for a "
                               "name, or a broken one. Write the character itself.");
    }
    return true;
}

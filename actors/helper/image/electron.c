#include "actors/helper/image/electron.h"

#include "actors/helper/output.h"
#include "proto/text.h"
#include "proto/words.h"

#define FLAG "--no-sandbox"
#define ESCAPED_IN_QUOTES "\"`$\\"
#define RESERVED " \t\n\r\"'\\><~|&;$*?#()`"

/* A value's escapes, and what each stands for. */
static const char escapes[] = "sntr\\", escaped[] = " \n\t\r\\";

/* The value of the last Exec of the main group, up to the end of the text; or NULL. */
static const char *find_command(const char *text)
{
    const char *found = NULL;
    bool in_main = false;
    for (const char *line = text; *line; line += strcspn(line, "\n")) {
        line += strspn(line, " \t\r\n");
        if (*line == '[')
            in_main = text_starts(line, "[Desktop Entry]");
        if (!in_main || !text_starts(line, "Exec"))
            continue;
        const char *sign = line + strlen("Exec") + strspn(line + strlen("Exec"), " \t");
        if (*sign == '=')
            found = sign + 1 + strspn(sign + 1, " \t");
    }
    return found;
}

static char *unescape(const char *value, size_t size)
{
    AUTO_BUF struct buf plain = {0};
    for (size_t i = 0; i < size; i++) {
        const char *escape =
            value[i] == '\\' && i + 1 < size ? strchr(escapes, value[i + 1]) : NULL;
        buf_add(&plain, escape ? escaped + (escape - escapes) : value + i, 1);
        i += escape != NULL;
    }
    return buf_take(&plain);
}

static bool split(const char *at, struct words *words)
{
    while (*(at += strspn(at, " \t"))) {
        AUTO_BUF struct buf word = {0};
        bool quoted = false;
        for (; *at && (quoted || !strchr(" \t", *at)); at++) {
            if (*at == '"') {
                quoted = !quoted;
                continue;
            }
            if (quoted && *at == '\\' && at[1] && strchr(ESCAPED_IN_QUOTES, at[1]))
                at++;
            buf_add(&word, at, 1);
        }
        if (quoted)
            return false;
        words_add(words, buf_text(&word));
    }
    return true;
}

/* The index of the program, past `env` with its options and assignments. */
static size_t find_program(const struct words *command)
{
    const char *const *words = words_list(command);
    if (command->count == 0 || (!text_is(words[0], "env") && !text_ends(words[0], "/env")))
        return 0;
    size_t at = 1;
    while (text_matches(words[at], "^(-i+|--ignore-environment|(-i*[Cu]|--chdir|--unset).*)$"))
        at += words[at + 1] && text_matches(words[at], "^(-i*[Cu]|--chdir|--unset)$") ? 2 : 1;
    at += text_is(words[at], "--");
    at += text_is(words[at], "-");
    while (words[at] && strchr(words[at], '='))
        at++;
    return at;
}

static void add_word(struct buf *out, const char *word)
{
    bool quoted = !*word || strpbrk(word, RESERVED);
    buf_add_text(out, quoted ? "\"" : "");
    for (; *word; word++) {
        if (strchr(ESCAPED_IN_QUOTES, *word))
            buf_add_text(out, "\\\\");
        const char *special = *word == ' ' ? NULL : strchr(escaped, *word);
        if (special)
            buf_format(out, "\\%c", escapes[special - escaped]);
        else
            buf_add(out, word, 1);
    }
    buf_add_text(out, quoted ? "\"" : "");
}

bool electron_rewrite(const struct buf *entry, struct buf *out, struct error *err)
{
    const char *text = buf_text(entry);
    if (entry->size >= LIMIT_OUTPUT_BYTES)
        return error_set(err, ERROR_FAILED, "it is over the limit of %zu bytes",
                         LIMIT_OUTPUT_BYTES);
    if (strlen(text) != entry->size || !utf8_valid(text, entry->size))
        return error_set(err, ERROR_FAILED, "it is not UTF-8 text");
    const char *value = find_command(text);
    if (!value)
        return error_set(err, ERROR_FAILED, "it has no Exec line");
    size_t size = strcspn(value, "\r\n");
    AUTO_FREE char *plain = unescape(value, size);
    AUTO_WORDS struct words command = {0};
    if (!split(plain, &command))
        return error_set(err, ERROR_FAILED, "its Exec line has an unterminated quote");
    size_t program = find_program(&command);
    if (program >= command.count)
        return error_set(err, ERROR_FAILED, "its Exec line names no program");
    if (words_contain(&command, FLAG)) {
        buf_add_text(out, text);
        return true;
    }
    buf_add(out, text, (size_t)(value - text));
    for (size_t i = 0; i < command.count; i++) {
        buf_add_text(out, i ? " " : "");
        add_word(out, command.items[i]);
        buf_add_text(out, i == program ? " " FLAG : "");
    }
    buf_add_text(out, value + size);
    return true;
}

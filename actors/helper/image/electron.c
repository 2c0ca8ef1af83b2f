#include "actors/helper/image/electron.h"

#include "actors/helper/output.h"
#include "proto/app/entry.h"
#include "proto/text.h"
#include "proto/words.h"

#define FLAG "--no-sandbox"
#define RESERVED " \t\n\r\"'\\><~|&;$*?#()`"

static const char escapes[] = ENTRY_ESCAPES, escaped[] = ENTRY_ESCAPED;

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
        if (strchr(ENTRY_ESCAPED_IN_QUOTES, *word))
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
    AUTO_WORDS struct words command = {0};
    const char *value = entry_read_command(text, &command, err);
    if (!value)
        return false;
    size_t size = strcspn(value, "\r\n");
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

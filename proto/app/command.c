#include "proto/app/command.h"

#include "proto/computer.h"
#include "proto/text.h"

/* The words after `sh -c SCRIPT` are its $0, $1 and so on, which the script must pass on. */
static bool open_script_to_arguments(json_t *command, struct error *err)
{
    const char *shell = json_string_value(json_array_get(command, 0));
    const char *option = json_string_value(json_array_get(command, 1));
    const char *script = json_string_value(json_array_get(command, 2));
    if (!script || !text_matches(shell, "^(.*/)?(ba|da)?sh$") ||
        !text_matches(option, "^-[a-z]*c$"))
        return true;
    if (!text_matches(script, "^.*[$][{]?[@*1-9].*$")) {
        if (strpbrk(script, ";&|#\n"))
            return error_set(err, ERROR_INVALID_REQUEST,
                             "its launch.command is a shell script that takes no arguments; put "
                             "\"$@\" where they belong in it, or leave `arguments` out");
        json_array_set_new(command, 2, json_format("%s \"$@\"", script));
    }
    if (json_array_size(command) == 3)
        json_array_append_new(command, json_text(shell));
    return true;
}

bool command_add_arguments(json_t *command, const json_t *given, struct error *err)
{
    if (json_array_size(given) > 0 && !open_script_to_arguments(command, err))
        return false;
    /* What follows gtk-launch and its entry is an earlier save's arguments. */
    for (size_t i = 0; given && i < json_array_size(command); i++)
        if (text_is(json_string_value(json_array_get(command, i)), "gtk-launch"))
            while (json_array_size(command) > i + 2)
                json_array_remove(command, i + 2);
    for (size_t i = 0; i < json_array_size(given); i++) {
        const char *word = json_string_value(json_array_get(given, i));
        json_array_append_new(command, text_starts(word, "~/")
                                           ? json_format(COMPUTER_HOME "%s", word + 1)
                                           : json_text(word));
    }
    return true;
}

void command_allow_options(json_t *command)
{
    size_t launcher = SIZE_MAX;
    json_t *word;
    EACH_ITEM (word, command) {
        const char *text = json_string_value(word);
        if (launcher == SIZE_MAX && text_is(text, "gtk-launch"))
            launcher = word_at;
        if (launcher == SIZE_MAX || !text_starts(text, "-"))
            continue;
        if (word_at > launcher + 1) { /* one before the entry is gtk-launch's own */
            json_array_set_new(command, launcher, json_string("open"));
            json_array_insert_new(command, launcher, json_string(COMPUTER_GUEST_PROGRAM));
        }
        return;
    }
}

#include "tools/carrelctl/command.h"

#include <ctype.h>

#include <bsd/stdlib.h>

#include "actors/runtime/terminal/table.h"
#include "proto/text.h"

struct arity {
    size_t least, most;
    size_t literal_after; /* with more operands than this, no option follows */
};

static struct arity arity_of(const struct command *command)
{
    struct arity arity = {.literal_after = SIZE_MAX};
    AUTO_FREE char *names = xstrdup(command->operands);
    for (char *rest = names, *name; (name = strsep(&rest, " ")) && *name;) {
        if (text_is(name, "--")) {
            arity.literal_after = arity.least;
            continue;
        }
        arity.least += name[0] != '[';
        arity.most = strstr(name, "...") ? SIZE_MAX : arity.most + 1;
    }
    return arity;
}

/* The option's place in the descriptor, or -1. */
static int find_option(const struct command *command, const char *name)
{
    for (int i = 0; i < COMMAND_MAX_OPTIONS && command->options[i].name; i++)
        if (text_is(command->options[i].name, name) || text_is(command->options[i].alias, name))
            return i;
    return -1;
}

/* Moves *word on if the option's value is the next one. */
static bool take_option(struct invocation *call, char *const **word, struct error *err)
{
    AUTO_FREE char *name = xstrndup(**word, strcspn(**word, "="));
    const char *joined = strchr(**word, '=');
    int index = find_option(call->command, name);
    if (index < 0)
        return error_set(err, ERROR_INVALID_REQUEST, "%s has no option %s.", call->command->name,
                         name);
    const char *wanted = call->command->options[index].value;
    if (!wanted && joined)
        return error_set(err, ERROR_INVALID_REQUEST, "%s takes no value.", name);
    if (wanted && !joined && !(*word)[1])
        return error_set(err, ERROR_INVALID_REQUEST, "%s needs a value: %s.", name, wanted);
    call->values[index] = !wanted ? "" : joined ? joined + 1 : *++*word;
    return true;
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

bool command_parse(const struct command *command, char *const *words, struct invocation *call,
                   struct error *err)
{
    *call = (struct invocation){.command = command};
    const struct arity arity = arity_of(command);
    bool literal = false;
    for (char *const *word = words; *word; word++) {
        if (literal || call->operands.count > arity.literal_after || !is_option(*word))
            words_add(&call->operands, *word);
        else if (text_is(*word, "--"))
            literal = true;
        else if (text_is(*word, "--help") || text_is(*word, "-h"))
            call->wants_help = true;
        else if (!take_option(call, &word, err))
            return false;
    }
    if (call->wants_help)
        return true;
    if (call->operands.count > arity.most)
        return error_set(err, ERROR_INVALID_REQUEST, "%s has no use for \"%s\".", command->name,
                         command_operand(call, arity.most));
    return call->operands.count >= arity.least ||
           error_set(err, ERROR_INVALID_REQUEST, "%s needs %s.", command->name, command->operands);
}

void command_print_help(const struct command *command)
{
    static const struct column columns[2];
    struct table table = {TABLE_OF(columns), .indent = 2};
    printf("Usage: carrelctl %s [OPTION...]%s%s\n\n%s.\n", command->name,
           *command->operands ? " " : "", command->operands, command->summary);
    if (command->details)
        printf("%s\n", command->details);
    if (command->more_help)
        command->more_help();
    terminal_print(TONE_STRONG, "\nOptions:\n");
    for (size_t i = 0; i < COMMAND_MAX_OPTIONS && command->options[i].name; i++) {
        const struct option *option = &command->options[i];
        table_add(&table, TONE_PLAIN, "%s%s %s %s", option->alias ? option->alias : "  ",
                  option->alias ? "," : " ", option->name, option->value ? option->value : "");
        table_add(&table, TONE_PLAIN, "%s", option->help);
    }
    table_add(&table, TONE_PLAIN, "-h, --help");
    table_add(&table, TONE_PLAIN, "Show this help");
    table_flush(&table);
}

const char *command_operand(const struct invocation *call, size_t index)
{
    return index < call->operands.count ? call->operands.items[index] : NULL;
}

const char *command_option(const struct invocation *call, const char *name)
{
    int index = find_option(call->command, name);
    return index < 0 ? NULL : call->values[index];
}

bool command_number(const struct invocation *call, const char *name, int64_t least, int64_t most,
                    int64_t *value, struct error *err)
{
    const char *text = command_option(call, name), *problem = NULL;
    if (text)
        *value = strtonum(text, least, most, &problem);
    return !problem || error_set(err, ERROR_INVALID_REQUEST,
                                 "%s must be a whole number from %lld to %lld, not \"%s\".", name,
                                 (long long)least, (long long)most, text);
}

int command_failure(const struct error *err)
{
    static const enum exit_status statuses[ERROR_CODE_COUNT] = {
        [ERROR_INVALID_REQUEST] = EXIT_REFUSED,
        [ERROR_TARGET_UNAVAILABLE] = EXIT_NO_COMPUTER,
        [ERROR_TIMEOUT] = EXIT_NO_ANSWER,
    };
    return statuses[err->code] ? (int)statuses[err->code] : EXIT_FAILED;
}

void command_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);
    AUTO_FREE char *line = xformat("carrelctl: %s\n", text);
    terminal_write(stderr, TONE_PLAIN, line, strlen(line));
}

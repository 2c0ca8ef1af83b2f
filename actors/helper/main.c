/* carrel-helper: builds images, and holds one computer up for as long as its stdin is open. */
#include <stdio.h>
#include <sys/stat.h>

#include "actors/helper/commands.h"
#include "actors/runtime/loop/log.h"
#include "proto/text.h"

#define EXIT_USAGE 2

static const struct command {
    const char *name;
    const char *operand; /* NULL if it takes none; two have a space between them */
    bool takes_json;
    int (*run)(const struct invocation *invocation);
} commands[] = {
    {"up", "FOLDER", false, command_up},       {"remove", "FOLDER", false, command_remove},
    {"sweep", NULL, false, command_sweep},     {"doctor", NULL, true, command_doctor},
    {"images", NULL, true, command_images},    {"prune", NULL, true, command_prune},
    {"check", "BUNDLE", true, command_check},  {"prepare", "SOURCE", false, command_prepare},
    {"build", "FOLDER", false, command_build}, {"guard", "SHELF", false, command_guard},
    {"errand", NULL, false, command_errand},   {"import", "SOURCE FOLDER", true, command_import},
};

static int usage(const struct command *only)
{
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        if (!only || command == only)
            fprintf(stderr, "usage: carrel-helper %s%s%s%s\n", command->name,
                    command->operand ? " " : "", command->operand ? command->operand : "",
                    command->takes_json ? " [--json]" : "");
    return EXIT_USAGE;
}

static int run(const struct command *command, char **arguments)
{
    struct invocation invocation = {0};
    bool takes_two = command->operand && strchr(command->operand, ' ');
    for (; *arguments; arguments++) {
        if (command->takes_json && text_is(*arguments, "--json"))
            invocation.json = true;
        else if (command->operand && !invocation.operand && !text_starts(*arguments, "--"))
            invocation.operand = *arguments;
        else if (takes_two && !invocation.second_operand && !text_starts(*arguments, "--"))
            invocation.second_operand = *arguments;
        else
            return usage(command);
    }
    bool lacking =
        (command->operand && !invocation.operand) || (takes_two && !invocation.second_operand);
    return lacking ? usage(command) : command->run(&invocation);
}

int main(int argc, char **argv)
{
    log_name(NULL);
    umask(022); /* builds and computers run under other uids, and must read what we give them */
    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++)
        if (text_is(argv[1], commands[i].name))
            return run(&commands[i], argv + 2);
    return usage(NULL);
}

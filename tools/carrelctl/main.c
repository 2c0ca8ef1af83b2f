/* carrelctl: the operator's view of the computers of all this user's carrel servers. */
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include <stdio.h>

#include "proto/text.h"
#include "tools/carrelctl/commands.h"

static int refuse_unknown(const char *name)
{
    command_note("There is no command \"%s\". `carrelctl --help` lists them.", name);
    return EXIT_REFUSED;
}

static int help(const char *name)
{
    const struct command *command = commands_find(name);
    if (!name)
        commands_print_help();
    else if (command)
        command_print_help(command);
    else
        return refuse_unknown(name);
    return EXIT_DONE;
}

static int run(const struct command *command, char *const *words)
{
    struct invocation call;
    struct error err = {0};
    int status = EXIT_DONE;
    if (!command_parse(command, words, &call, &err)) {
        command_note("%s See `carrelctl %s --help`.", err.text, command->name);
        status = EXIT_REFUSED;
    } else if (call.wants_help) {
        command_print_help(command);
    } else {
        status = command->run(&call, &err);
        if (status != EXIT_DONE && err.text[0])
            command_note("%s", err.text);
    }
    words_free(&call.operands);
    return status;
}

static int dispatch(char *const *words)
{
    if (!words[0]) {
        commands_print_help();
        return EXIT_REFUSED;
    }
    if (text_is(words[0], "--version")) {
        puts("carrelctl " CARREL_VERSION);
        return EXIT_DONE;
    }
    if (text_is(words[0], "help") || text_is(words[0], "--help") || text_is(words[0], "-h"))
        return help(words[1]);
    const struct command *command = commands_find(words[0]);
    return command ? run(command, words + 1) : refuse_unknown(words[0]);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the widths of characters */
    int status = dispatch(argv + MIN(argc, 1));
    /* A reader that has left, as `head` does, has had all that it wants. */
    struct pollfd out = {.fd = STDOUT_FILENO};
    if ((fflush(stdout) == 0 && !ferror(stdout)) ||
        (poll(&out, 1, 0) == 1 && out.revents & POLLERR))
        return status;
    command_note("The output could not be written.");
    return EXIT_FAILED;
}

/* carrel-guest: all of carrel's processes inside a computer are roles of this one program. */
#include <stdio.h>

#include "actors/guest/roles.h"
#include "actors/runtime/loop/log.h"
#include "proto/text.h"

#define EXIT_USAGE 2

static const struct role {
    const char *name;
    int argument_count;
    bool (*run)(char **arguments, struct error *err);
    const char *help;
    bool takes_more;
} roles[] = {
    {"driver", 0, driver_main, "serve the computer protocol for $DISPLAY on MCP_HOST:MCP_PORT"},
    {"init", 0, init_main, "run a computer, as its process 1"},
    {"app", 1, app_main, "NAME: serve that app; started by init"},
    {"launch", 1, launch_main, "NAME: open a copy of that app"},
    {"open", 2, open_main, "ENTRY WORD...: run that desktop entry with further words", true},
    {"relay", 0, relay_main, "join stdin and stdout to the socket of the driver"},
    {"forward", 1, forward_main, "PORT: the same for a TCP port on loopback"},
};

static void print_usage(FILE *to)
{
    fputs("usage: carrel-guest ROLE\n\n", to);
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        fprintf(to, "  %-14s%s\n", roles[i].name, roles[i].help);
}

int main(int argc, char **argv)
{
    log_name("carrel-guest");
    for (const struct role *role = roles; role < roles + COUNT_OF(roles); role++) {
        int surplus = argc - 2 - role->argument_count;
        if (surplus < 0 || (surplus > 0 && !role->takes_more) || !text_is(argv[1], role->name))
            continue;
        struct error err = {0};
        if (role->run(argv + 2, &err))
            return EXIT_SUCCESS;
        log_line("%s", err.text);
        return EXIT_FAILURE;
    }
    bool asked = argc == 2 && text_is(argv[1], "--help");
    print_usage(asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_USAGE;
}

#ifdef __SANITIZE_ADDRESS__
/* By default the sanitizer keeps 256 MiB of what was freed, inside the computer's cap. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "quarantine_size_mb=8";
}
#endif

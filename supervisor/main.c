/* carrel: an MCP server on stdio, and the supervisor of one actor for each computer. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "actors/runtime/log.h"
#include "actors/runtime/loop.h"
#include "proto/text.h"
#include "supervisor/fleet.h"
#include "supervisor/front.h"

#define EXIT_USAGE 2

static const char usage[] =
    "Usage: carrel [--help | --version]\n"
    "\n"
    "Serves MCP on stdin and stdout: disposable, isolated Linux desktops for an AI agent.\n"
    "Register it with a client, for instance:\n"
    "\n"
    "  claude mcp add carrel -- /absolute/path/to/carrel\n"
    "\n"
    "`carrelctl doctor` checks this host, and `carrelctl status` shows the running computers.\n";

static int answer_option(const char *option)
{
    if (text_is(option, "--version"))
        return puts("carrel " CARREL_VERSION) < 0;
    if (text_is(option, "--help") || text_is(option, "-h"))
        return fputs(usage, stdout) < 0;
    fprintf(stderr, "carrel: unknown argument \"%s\"\n%s", option, usage);
    return EXIT_USAGE;
}

static void on_stop_signal(UNUSED void *arg)
{
    front_shut_down();
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return answer_option(argv[1]);
    struct error err;
    memory_tune(MSG_WORKING_BYTES);
    loop_on_signal(SIGINT, on_stop_signal, NULL);
    loop_on_signal(SIGTERM, on_stop_signal, NULL);
    loop_on_signal(SIGHUP, on_stop_signal, NULL);
    if (!fleet_open(&err) || !front_open(&err)) {
        log_line("%s", err.text);
        return EXIT_USAGE;
    }
    loop_run();
    return fleet_left_nothing() ? EXIT_SUCCESS : EXIT_FAILURE;
}

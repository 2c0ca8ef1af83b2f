/* carrel: an MCP server on stdio, and the supervisor of one actor for each computer. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "actors/runtime/loop/log.h"
#include "actors/runtime/loop/loop.h"
#include "proto/text.h"
#include "supervisor/fleet/router.h"
#include "supervisor/front/session.h"
#include "supervisor/front/stdio.h"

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

int main(int argc, char **argv)
{
    if (argc > 1)
        return answer_option(argv[1]);
    struct error err;
    memory_tune(MSG_WORKING_BYTES);
    loop_on_signal(SIGINT, stdio_shut_down, NULL);
    loop_on_signal(SIGTERM, stdio_shut_down, NULL);
    loop_on_signal(SIGHUP, stdio_shut_down, NULL);
    if (!router_open(&err) || !session_configure(&err)) {
        log_line("%s", err.text);
        return EXIT_USAGE;
    }
    stdio_open();
    loop_run();
    return router_left_nothing() ? EXIT_SUCCESS : EXIT_FAILURE;
}

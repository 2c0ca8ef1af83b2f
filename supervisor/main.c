/* carrel: an MCP server on stdio, and the supervisor of one actor for each computer. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/log.h"
#include "actors/runtime/loop/loop.h"
#include "proto/text.h"
#include "supervisor/fleet/router.h"
#include "supervisor/front/session.h"
#include "supervisor/front/stdio.h"
#include "supervisor/usage.h"

/* That is a program of its own, so that a server on stdio never waits for OpenSSL to load. */
static int serve_http(char **argv)
{
    AUTO_FREE char *program = places_program("carrel-http");
    execv(program, argv);
    log_line("cannot run %s: %s", program, strerror(errno));
    return EXIT_FAILURE;
}

static int answer_options(char **argv)
{
    const char *option = argv[1];
    if (text_is(option, "--version"))
        return puts("carrel " CARREL_VERSION) < 0;
    if (text_is(option, "--help") || text_is(option, "-h"))
        return fputs(USAGE, stdout) < 0;
    return serve_http(argv);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return answer_options(argv);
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

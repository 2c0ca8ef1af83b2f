/* How carrel is run. */
#pragma once

#define EXIT_USAGE 2

#define USAGE                                                                                      \
    "Usage: carrel [--help | --version]\n"                                                         \
    "       carrel --listen HOST:PORT [--token-file FILE] [--tls-cert FILE --tls-key FILE]\n"      \
    "              [--allow-host NAME]...\n"                                                       \
    "\n"                                                                                           \
    "Serves MCP on stdin and stdout: disposable, isolated Linux desktops for an AI agent.\n"       \
    "Register it with a client, for instance:\n"                                                   \
    "\n"                                                                                           \
    "  claude mcp add carrel -- /absolute/path/to/carrel\n"                                        \
    "\n"                                                                                           \
    "With --listen it serves many clients over HTTP, and prints its url once it is ready.\n"       \
    "\n"                                                                                           \
    "  --listen HOST:PORT  where to listen; port 0 picks one\n"                                    \
    "  --token-file FILE   a token on each line; needed off loopback, else one is made up\n"       \
    "  --tls-cert FILE     the certificate and its chain, in PEM\n"                                \
    "  --tls-key FILE      its private key, in PEM\n"                                              \
    "  --allow-host NAME   another name by which clients reach this server\n"                      \
    "\n"                                                                                           \
    "`carrelctl doctor` checks this host, and `carrelctl status` shows the running computers.\n"

/* carrel-http: what `carrel --listen` becomes. It is the same supervisor, for many clients. */
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/link/address.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/loop/log.h"
#include "proto/text.h"
#include "supervisor/fleet/router.h"
#include "supervisor/front/http/drain.h"
#include "supervisor/front/http/routes.h"
#include "supervisor/front/http/tls.h"
#include "supervisor/front/session.h"
#include "supervisor/usage.h"

#define DESCRIPTORS_PER_CONNECTION 4
#define MOST_DESCRIPTORS 65536

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

static struct {
    const char *listen, *token_file, *certificate, *key;
    char *host;
    int port;
    struct sites sites;
} options;

static bool allow_host(const char *given, struct error *err)
{
    int port;
    AUTO_FREE char *name = sites_split(given, &port);
    if (name)
        words_add(&options.sites.names, name);
    return name ||
           refuse(err, "--allow-host takes a name such as desktops.example.org, not \"%s\"", given);
}

static bool read_options(int argc, char **argv, struct error *err)
{
    static const struct option known[] = {
        {"listen", required_argument, NULL, 'l'},     {"token-file", required_argument, NULL, 't'},
        {"tls-cert", required_argument, NULL, 'c'},   {"tls-key", required_argument, NULL, 'k'},
        {"allow-host", required_argument, NULL, 'a'}, {0},
    };
    for (int letter, at = optind; (letter = getopt_long(argc, argv, "+:", known, NULL)) != -1;
         at = optind) {
        options.listen = letter == 'l' ? optarg : options.listen;
        options.token_file = letter == 't' ? optarg : options.token_file;
        options.certificate = letter == 'c' ? optarg : options.certificate;
        options.key = letter == 'k' ? optarg : options.key;
        if (letter == '?' || letter == ':')
            return refuse(err, letter == '?' ? "unknown argument \"%s\"" : "%s needs a value",
                          argv[at]);
        if (letter == 'a' && !allow_host(optarg, err))
            return false;
    }
    if (optind < argc)
        return refuse(err, "unknown argument \"%s\"", argv[optind]);
    if (!options.listen || !(options.host = sites_split(options.listen, &options.port)) ||
        options.port < 0)
        return refuse(err, "give --listen HOST:PORT, such as 127.0.0.1:8700 or [::1]:0");
    if (!options.certificate != !options.key)
        return refuse(err, "--tls-cert and --tls-key go together");
    return options.token_file || sites_is_loopback(options.host) ||
           refuse(err, "%s can be reached from other hosts, so --token-file is needed",
                  options.listen);
}

static void name_our_sites(void)
{
    char name[HOST_NAME_MAX + 1] = {0};
    options.sites.has_tls = tls_is_on();
    options.sites.any_address = !sites_is_loopback(options.host);
    words_add(&options.sites.names, options.host);
    if (options.sites.any_address && gethostname(name, HOST_NAME_MAX) == 0)
        words_add(&options.sites.names, name);
}

static void allow_for_connections(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) < 0)
        return;
    rlim_t wanted =
        LIMIT_STRANGERS +
        MIN(accounts_connection_limit() * DESCRIPTORS_PER_CONNECTION, MOST_DESCRIPTORS) +
        router_descriptors();
    files.rlim_cur = MAX(files.rlim_cur, MIN(wanted, files.rlim_max));
    setrlimit(RLIMIT_NOFILE, &files);
}

static void announce(int listen_fd, const char *token)
{
    bool bracketed = strchr(options.host, ':') != NULL;
    json_auto_t *line =
        JSON_OBJECT({"url", json_format("%s://%s%s%s:%d" ROUTE_MCP, tls_is_on() ? "https" : "http",
                                        bracketed ? "[" : "", options.host, bracketed ? "]" : "",
                                        socket_port(listen_fd))},
                    {"token", json_string(token)});
    fd_write_json_line(STDOUT_FILENO, line);
}

static bool open_server(struct error *err)
{
    if (!drain_on_signals(err) || !router_open(err) || !session_configure(err) ||
        !address_check_allowance(err) ||
        (options.certificate && !tls_turn_on(options.certificate, options.key, err)) ||
        (options.token_file && !accounts_read(options.token_file, err)))
        return false;
    int listen_fd = socket_listen_tcp(options.host, options.port, err);
    AUTO_FREE char *token = listen_fd < 0 || options.token_file ? NULL : accounts_make_up(err);
    if (listen_fd < 0 || (!options.token_file && !token))
        return false;
    name_our_sites();
    allow_for_connections();
    if (options.sites.any_address && !tls_is_on())
        log_line("Without --tls-cert, tokens and screens cross the network in the clear.");
    routes_open(&options.sites, listen_fd);
    announce(listen_fd, token);
    return true;
}

int main(int argc, char **argv)
{
    struct error err;
    memory_tune(MSG_WORKING_BYTES);
    if (!read_options(argc, argv, &err)) {
        fprintf(stderr, "carrel: %s\n%s", err.text, USAGE);
        return EXIT_USAGE;
    }
    if (!open_server(&err)) {
        log_line("%s", err.text);
        return EXIT_USAGE;
    }
    loop_run();
    accounts_close();
    return router_left_nothing() ? EXIT_SUCCESS : EXIT_FAILURE;
}

#include "actors/helper/ports.h"

#include <signal.h>
#include <sys/socket.h>

#include <bsd/sys/queue.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/process/child.h"
#include "proto/ops/start.h"

#define HOST "127.0.0.1"
#define LIMIT_FORWARDED_CONNECTIONS 128

struct port {
    int number, listen_fd;
    struct watch watch;
};

struct connection {
    LIST_ENTRY(connection) link;
    struct pump *pump;          /* NULL once it has ended */
    struct child_watch carrier; /* where the provider needs a process for it */
};

static struct {
    const struct provider *provider;
    struct port ports[LIMIT_PORTS];
    size_t port_count, connection_count;
    LIST_HEAD(, connection) connections;
} forwarding;

static void on_connection(void *arg);

/* At the limit, further connections wait in the kernel. */
static void watch_ports(void)
{
    for (struct port *port = forwarding.ports; port < forwarding.ports + forwarding.port_count;
         port++) {
        if (forwarding.connection_count == LIMIT_FORWARDED_CONNECTIONS)
            watch_stop(&port->watch);
        else if (!watch_running(&port->watch))
            watch_start(&port->watch, port->listen_fd, EV_READ, on_connection, port);
    }
}

static void on_carrier_end(void *arg, UNUSED int status)
{
    struct connection *connection = arg;
    if (connection->pump)
        return;
    LIST_REMOVE(connection, link);
    free(connection);
    forwarding.connection_count--;
    watch_ports();
}

static void on_pump_end(void *arg)
{
    struct connection *connection = arg;
    connection->pump = NULL;
    if (connection->carrier.pid)
        child_signal(&connection->carrier, SIGKILL);
    else
        on_carrier_end(connection, 0);
}

static void on_connection(void *arg)
{
    const struct port *port = arg;
    AUTO_FD int fd = accept4(port->listen_fd, NULL, NULL, SOCK_CLOEXEC),
                twin_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    struct pump_end inside;
    pid_t carrier = twin_fd < 0 ? -1 : forwarding.provider->dial(port->number, &inside);
    if (carrier < 0) {
        setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
        return;
    }
    socket_set_no_delay(fd);
    struct connection *connection = xalloc(sizeof(*connection));
    if (carrier > 0)
        child_watch(&connection->carrier, carrier, on_carrier_end, connection);
    connection->pump = pump_start((struct pump_end){fd_take(&fd), fd_take(&twin_fd)}, inside,
                                  on_pump_end, connection);
    LIST_INSERT_HEAD(&forwarding.connections, connection, link);
    forwarding.connection_count++;
    watch_ports();
}

bool ports_open(const struct provider *provider, const struct plan *plan, json_t *answer,
                struct error *err)
{
    json_auto_t *addresses = json_object();
    forwarding.provider = provider;
    json_t *given;
    EACH_ITEM (given, json_object_get(plan->given, "ports")) {
        AUTO_FREE char *name = json_show(given);
        if (json_object_get(addresses, name) || forwarding.port_count == LIMIT_PORTS)
            continue;
        int fd = socket_listen_tcp(HOST, 0, err);
        if (fd < 0)
            return error_prefix(err, "The port %s cannot be forwarded", name);
        fd_set_nonblocking(fd);
        forwarding.ports[forwarding.port_count++] =
            (struct port){(int)json_integer_value(given), fd};
        JSON_PUT(addresses, {name, json_format(HOST ":%d", socket_port(fd))});
    }
    watch_ports();
    JSON_PUT(answer,
             {"ports", json_object_get(plan->given, "ports") ? json_incref(addresses) : NULL});
    return true;
}

void ports_close(void)
{
    while (forwarding.port_count > 0) {
        struct port *port = &forwarding.ports[--forwarding.port_count];
        watch_stop(&port->watch);
        fd_close(&port->listen_fd);
    }
    struct connection *connection, *next;
    LIST_FOREACH_SAFE (connection, &forwarding.connections, link, next)
        if (connection->pump)
            pump_stop(connection->pump);
    while (forwarding.connection_count > 0)
        loop_turn();
}

/* Stream sockets. Each call gives a new descriptor, or -1. */
#pragma once

#include "proto/error.h"

/* It replaces what is at its path. */
int socket_listen_unix(const char *path, struct error *err);

/* Port 0 picks a free one, which socket_port() tells. */
int socket_listen_tcp(const char *host, int port, struct error *err);
int socket_port(int listen_fd);

/* `flags` is 0 or SOCK_NONBLOCK. A failure sets errno. */
int socket_connect_unix(const char *path, int flags);

/* Connects to a port of 127.0.0.1, or else of ::1, and never waits. `make` gives a stream socket of
 * that family; with NULL it is a plain one. */
int socket_connect_loopback(int port, int (*make)(int family));

/* Has small writes go out at once. */
void socket_set_no_delay(int fd);

/* Passes a descriptor over a Unix socket, with one byte. The second blocks, and gives it or -1. */
bool socket_send_fd(int socket_fd, int fd);
int socket_receive_fd(int socket_fd);

/* The server's TLS, if it has any. */
#pragma once

#include <event2/bufferevent.h>

#include "proto/error.h"

bool tls_turn_on(const char *certificate_path, const char *key_path, struct error *err);
bool tls_is_on(void);

/* A stream on a new connection, with TLS if that is on. It takes the descriptor. */
struct bufferevent *tls_accept(int fd);

/* Tells the peer that what it has been sent is all, where TLS has a way to. */
void tls_end_output(struct bufferevent *stream);

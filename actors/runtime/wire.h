/* Messages on nng sockets. A large one goes by a file in the folder that both ends share. */
#pragma once

#include <nng/nng.h>

#include "proto/msg.h"

/* In a computer's run folder: the supervisor's socket for operators. */
#define WIRE_CONTROL_SOCKET "control"

struct spill_name {
    char text[24];
};

/* Appends the message to the body of `out`. If it made a file, `spill`, unless NULL, gets the name.
 * The receiver deletes that file. */
bool wire_pack(const char *folder, const struct msg *msg, nng_msg *out, struct spill_name *spill,
               struct error *err);

bool wire_unpack(const char *folder, nng_msg *in, struct msg *msg, struct error *err);

/* An `open_socket` for either end of the link between the supervisor and an actor. */
int wire_make_pair(nng_socket *socket);

/* Makes a socket by `open_socket`, limits what it takes, and has it listen at, or dial, `name` in
 * the folder. Signals that the loop handles must be blocked by now, since nng starts threads. */
bool wire_open(nng_socket *socket, int (*open_socket)(nng_socket *), const char *folder,
               const char *name, bool listens, struct error *err);

/* A descriptor that is readable while the socket can receive, or send. Never read or close it. */
int wire_receive_fd(nng_socket socket);
int wire_send_fd(nng_socket socket);

/* Closes on another thread, since nng_close() can hang. Stop watching its descriptors first. */
void wire_close(nng_socket socket);

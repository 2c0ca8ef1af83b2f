/* A computer's socket for operators, in its run folder. Only the server's own user is heard. */
#pragma once

#include "supervisor/fleet/call.h"

struct operator_socket;

struct operator_socket *operator_listen(const char *folder, const char *computer_id,
                                        struct owner *owner, struct error *err);

/* Hears no more, and sends what is still to be sent. Takes NULL. */
void operator_close(struct operator_socket *listener);

/* A computer's socket for operators, in its run folder. Only the server's own user is heard. */
#pragma once

#include "supervisor/call.h"

struct control;

/* Gets each valid request, as a call to answer. */
typedef void control_fn(struct computer *computer, struct call *call);

struct control *control_open(const char *folder, const char *computer_id, control_fn *fn,
                             struct computer *computer, struct error *err);

/* Hears no more. All its calls must have been answered. Takes NULL. */
void control_close(struct control *control);

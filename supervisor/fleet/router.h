/* All of this server's computers: which call goes to which, and whose each child process is. */
#pragma once

#include "supervisor/fleet/computer.h"

/* Touches nothing on the host. Fails only for a bad setting. */
bool router_open(struct error *err);

/* NULL if that owner has none of that id. */
struct computer *router_find(const struct owner *owner, const char *computer_id);

/* Takes the call, and answers it now or later. `computer` is the one that it names, or NULL. */
void router_route(struct call *call, struct computer *computer);

/* Its caller has cancelled a call that is not yet answered. */
void router_cancel(struct call *call);

/* Takes a start, and gives it a new computer whatever the limit; or answers it, and gives NULL. */
struct computer *router_start(struct call *call);

/* The oldest computer, or NULL. */
struct computer *router_first(void);

/* How many computers count against the limit, and that limit. */
int64_t router_count_open(void);
int64_t router_limit(void);

/* How many descriptors a full fleet takes. */
size_t router_descriptors(void);

/* From now on starts are refused, and all else is served. */
void router_drain(void);

/* While an owner is behind in reading, none of its computers begins a call. */
void router_hold(struct owner *owner, bool behind);

/* Closes every computer, and then calls fn. Calling it again changes nothing. */
void router_close(loop_fn *fn);

bool router_left_nothing(void);

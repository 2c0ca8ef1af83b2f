/* The accessibility bus. Calls are sent without waiting, so that a walk costs a round trip for each
 * level of a tree and not for each node, and so that one silent app holds up no other. */
#pragma once

#include <dbus/dbus.h>

#include "proto/error.h"

/* An app that owes an answer and has said nothing for this long is given up on. */
#define LIMIT_APP_SILENCE_MS 2000

#define ATSPI(interface) "org.a11y.atspi." interface

/* One client of the bus. It lasts until bus_close(). */
struct peer;

struct object {
    struct peer *peer;
    char *path;
};

/* `value` is lent, and is the reply's first, outside any variant. It is NULL for an error. */
typedef void bus_reply_fn(void *arg, DBusMessageIter *value);

bool bus_open(struct error *err);
void bus_close(void);

/* NULL for text that is no bus name. */
struct peer *bus_peer(const char *name);
const char *bus_peer_name(const struct peer *peer);
bool bus_peer_silent(const struct peer *peer);

/* `signature` has an i, u or s for each argument. fn is called from bus_run(), unless the peer
 * falls silent or the time runs out. */
void bus_call(const struct object *object, const char *interface, const char *method,
              bus_reply_fn *fn, void *arg, const char *signature, ...);
void bus_get(const struct object *object, const char *interface, const char *property,
             bus_reply_fn *fn, void *arg);

/* Hands out replies until none is owed. False if the deadline (loop_now_ms) comes first. */
bool bus_run(int64_t deadline_ms);

/* These read a value and step past it. They take NULL, or another type, as absent. */
int64_t bus_read_int(DBusMessageIter *value, int64_t fallback);
bool bus_read_double(DBusMessageIter *value, double *number);
const char *bus_read_text(DBusMessageIter *value); /* lent; "" if absent */
bool bus_read_container(DBusMessageIter *value, DBusMessageIter *inside);

/* The path is lent. False also for the null reference. */
bool bus_read_object(DBusMessageIter *value, struct object *object);

bool bus_has_more(DBusMessageIter *value);

#include "actors/guest/elements/bus.h"

#include <bsd/sys/queue.h>

#include "actors/runtime/loop/loop.h"
#include "proto/settings.h"
#include "proto/text.h"

#define NULL_PATH "/org/a11y/atspi/null"

/* An app goes on answering after we have stopped listening, so it is never sent many at once. */
#define CALLS_IN_FLIGHT 128

struct call {
    STAILQ_ENTRY(call) link;
    DBusMessage *message;
    bus_reply_fn *fn;
    void *arg;
};

STAILQ_HEAD(calls, call);

struct peer {
    SLIST_ENTRY(peer) link;
    char *name;
    struct calls unsent, sent;
    size_t owed; /* the length of `sent` */
    int64_t heard_ms;
    bool silent;
};

static struct {
    DBusConnection *connection;
    SLIST_HEAD(, peer) peers;
} bus;

static void disconnect(DBusConnection *connection)
{
    dbus_connection_close(connection);
    dbus_connection_unref(connection);
}

static DBusConnection *connect_to(const char *address, const char *noun, struct error *err)
{
    DBusError cause = DBUS_ERROR_INIT;
    DBusConnection *connection = dbus_connection_open_private(address, &cause);
    if (connection && dbus_bus_register(connection, &cause))
        return connection;
    error_fill(err, ERROR_DEVICE_UNAVAILABLE, "cannot reach the %s bus: %s", noun, cause.message);
    dbus_error_free(&cause);
    if (connection)
        disconnect(connection);
    return NULL;
}

static char *ask_for_address(DBusConnection *session, struct error *err)
{
    DBusError cause = DBUS_ERROR_INIT;
    DBusMessage *question = xcheck(dbus_message_new_method_call("org.a11y.Bus", "/org/a11y/bus",
                                                                "org.a11y.Bus", "GetAddress"));
    DBusMessage *reply =
        dbus_connection_send_with_reply_and_block(session, question, LIMIT_APP_SILENCE_MS, &cause);
    dbus_message_unref(question);
    if (!reply) {
        error_fill(err, ERROR_DEVICE_UNAVAILABLE,
                   "this desktop has no accessibility bus, which at-spi2-core provides: %s",
                   cause.message);
        dbus_error_free(&cause);
        return NULL;
    }
    DBusMessageIter value;
    char *address = xstrdup(bus_read_text(dbus_message_iter_init(reply, &value) ? &value : NULL));
    dbus_message_unref(reply);
    return address;
}

static char *find_address(struct error *err)
{
    if (environment_text("AT_SPI_BUS_ADDRESS"))
        return xstrdup(environment_text("AT_SPI_BUS_ADDRESS"));
    /* Left to itself, libdbus would launch a new session bus, with no app on it. */
    const char *session_address = environment_text("DBUS_SESSION_BUS_ADDRESS");
    if (!session_address)
        return error_null(err, ERROR_UNSUPPORTED,
                          "elements need the desktop's session bus: set DBUS_SESSION_BUS_ADDRESS");
    DBusConnection *session = connect_to(session_address, "session", err);
    if (!session)
        return NULL;
    char *address = ask_for_address(session, err);
    disconnect(session);
    return address;
}

bool bus_open(struct error *err)
{
    AUTO_FREE char *address = find_address(err);
    bus.connection = address ? connect_to(address, "accessibility", err) : NULL;
    return bus.connection != NULL;
}

static void free_call(struct call *call)
{
    dbus_message_unref(call->message);
    free(call);
}

void bus_close(void)
{
    disconnect(bus.connection);
    while (!SLIST_EMPTY(&bus.peers)) {
        struct peer *peer = SLIST_FIRST(&bus.peers);
        SLIST_REMOVE_HEAD(&bus.peers, link);
        STAILQ_CONCAT(&peer->sent, &peer->unsent);
        for (struct call *call = STAILQ_FIRST(&peer->sent), *next; call; call = next) {
            next = STAILQ_NEXT(call, link);
            free_call(call);
        }
        free(peer->name);
        free(peer);
    }
}

struct peer *bus_peer(const char *name)
{
    struct peer *peer = SLIST_FIRST(&bus.peers);
    while (peer && !text_is(peer->name, name))
        peer = SLIST_NEXT(peer, link);
    if (peer || !dbus_validate_bus_name(name, NULL))
        return peer;
    peer = xalloc(sizeof(*peer));
    peer->name = xstrdup(name);
    STAILQ_INIT(&peer->unsent);
    STAILQ_INIT(&peer->sent);
    SLIST_INSERT_HEAD(&bus.peers, peer, link);
    return peer;
}

const char *bus_peer_name(const struct peer *peer)
{
    return peer->name;
}

bool bus_peer_silent(const struct peer *peer)
{
    return peer->silent;
}

static void send_more(struct peer *peer)
{
    while (peer->owed < CALLS_IN_FLIGHT && !STAILQ_EMPTY(&peer->unsent)) {
        struct call *call = STAILQ_FIRST(&peer->unsent);
        STAILQ_REMOVE_HEAD(&peer->unsent, link);
        STAILQ_INSERT_TAIL(&peer->sent, call, link);
        dbus_connection_send(bus.connection, call->message, NULL);
        if (peer->owed++ == 0)
            peer->heard_ms = loop_now_ms();
    }
}

static void append_arguments(DBusMessage *message, const char *signature, va_list args)
{
    DBusMessageIter out;
    dbus_message_iter_init_append(message, &out);
    for (; *signature; signature++) {
        DBusBasicValue value;
        if (*signature == DBUS_TYPE_STRING)
            value.str = va_arg(args, char *);
        else
            value.i32 = va_arg(args, int);
        dbus_message_iter_append_basic(&out, *signature, &value);
    }
}

void bus_call(const struct object *object, const char *interface, const char *method,
              bus_reply_fn *fn, void *arg, const char *signature, ...)
{
    struct peer *peer = object->peer;
    DBusMessage *message =
        xcheck(dbus_message_new_method_call(peer->name, object->path, interface, method));
    va_list args;
    va_start(args, signature);
    append_arguments(message, signature, args);
    va_end(args);
    struct call *call = xalloc(sizeof(*call));
    *call = (struct call){.message = message, .fn = fn, .arg = arg};
    STAILQ_INSERT_TAIL(&peer->unsent, call, link);
    send_more(peer);
}

void bus_get(const struct object *object, const char *interface, const char *property,
             bus_reply_fn *fn, void *arg)
{
    bus_call(object, DBUS_INTERFACE_PROPERTIES, "Get", fn, arg, "ss", interface, property);
}

/* The call that has that serial number, taken from its peer; or NULL. */
static struct call *take_call(uint32_t serial)
{
    for (struct peer *peer = SLIST_FIRST(&bus.peers); peer; peer = SLIST_NEXT(peer, link)) {
        struct call *found = peer->silent ? NULL : STAILQ_FIRST(&peer->sent);
        while (found && dbus_message_get_serial(found->message) != serial)
            found = STAILQ_NEXT(found, link);
        if (found) {
            STAILQ_REMOVE(&peer->sent, found, call, link);
            peer->owed--;
            peer->heard_ms = loop_now_ms();
            send_more(peer);
            return found;
        }
    }
    return NULL;
}

static void deliver(DBusMessage *message)
{
    struct call *call = take_call(dbus_message_get_reply_serial(message));
    if (!call)
        return;
    DBusMessageIter outer, inner, *value = NULL;
    if (dbus_message_get_type(message) == DBUS_MESSAGE_TYPE_METHOD_RETURN &&
        dbus_message_iter_init(message, &outer))
        value = &outer;
    if (value && dbus_message_iter_get_arg_type(value) == DBUS_TYPE_VARIANT) {
        dbus_message_iter_recurse(&outer, &inner);
        value = &inner;
    }
    call->fn(call->arg, value);
    free_call(call);
}

/* Gives up on the silent, and says how long the others still have: 0 if nothing is owed. */
static int64_t patience_ms(void)
{
    int64_t least_ms = 0, now_ms = loop_now_ms();
    for (struct peer *peer = SLIST_FIRST(&bus.peers); peer; peer = SLIST_NEXT(peer, link)) {
        int64_t left_ms = peer->heard_ms + LIMIT_APP_SILENCE_MS - now_ms;
        peer->silent |= peer->owed > 0 && left_ms <= 0;
        if (peer->owed > 0 && !peer->silent)
            least_ms = least_ms ? MIN(least_ms, left_ms) : left_ms;
    }
    return least_ms;
}

bool bus_run(int64_t deadline_ms)
{
    for (;;) {
        for (DBusMessage *message; (message = dbus_connection_pop_message(bus.connection));) {
            deliver(message);
            dbus_message_unref(message);
        }
        int64_t wait_ms = patience_ms(), left_ms = deadline_ms - loop_now_ms();
        if (wait_ms == 0)
            return true;
        if (left_ms <= 0 || !dbus_connection_read_write(bus.connection, (int)MIN(wait_ms, left_ms)))
            return false;
    }
}

static int type_of(DBusMessageIter *value)
{
    return value ? dbus_message_iter_get_arg_type(value) : DBUS_TYPE_INVALID;
}

/* Steps past a value of any type, so that no loop over a list can stall on one. */
static int read_basic(DBusMessageIter *value, DBusBasicValue *out)
{
    int type = type_of(value);
    if (type == DBUS_TYPE_INVALID)
        return type;
    if (dbus_type_is_basic(type) && type != DBUS_TYPE_UNIX_FD)
        dbus_message_iter_get_basic(value, out);
    dbus_message_iter_next(value);
    return type;
}

int64_t bus_read_int(DBusMessageIter *value, int64_t fallback)
{
    DBusBasicValue basic = {0};
    int type = read_basic(value, &basic);
    if (type == DBUS_TYPE_INT32)
        return basic.i32;
    return type == DBUS_TYPE_UINT32 ? basic.u32 : fallback;
}

bool bus_read_double(DBusMessageIter *value, double *number)
{
    DBusBasicValue basic = {0};
    bool found = read_basic(value, &basic) == DBUS_TYPE_DOUBLE;
    *number = found ? basic.dbl : 0;
    return found;
}

const char *bus_read_text(DBusMessageIter *value)
{
    DBusBasicValue basic = {0};
    return read_basic(value, &basic) == DBUS_TYPE_STRING ? basic.str : "";
}

bool bus_read_container(DBusMessageIter *value, DBusMessageIter *inside)
{
    int type = type_of(value);
    bool found = type == DBUS_TYPE_ARRAY || type == DBUS_TYPE_STRUCT;
    if (found)
        dbus_message_iter_recurse(value, inside);
    if (type != DBUS_TYPE_INVALID)
        dbus_message_iter_next(value);
    return found;
}

bool bus_read_object(DBusMessageIter *value, struct object *object)
{
    DBusMessageIter fields;
    DBusBasicValue path = {0};
    if (!bus_read_container(value, &fields))
        return false;
    object->peer = bus_peer(bus_read_text(&fields));
    if (!object->peer || read_basic(&fields, &path) != DBUS_TYPE_OBJECT_PATH)
        return false;
    object->path = path.str;
    return !text_is(path.str, NULL_PATH);
}

bool bus_has_more(DBusMessageIter *value)
{
    return type_of(value) != DBUS_TYPE_INVALID;
}

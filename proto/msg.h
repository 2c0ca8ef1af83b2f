/* The messages between the supervisor, its actors and operators, and their msgpack form.
 * docs/architecture.md describes their bodies. */
#pragma once

#include "proto/error.h"
#include "proto/json.h"
#include "proto/limits.h"

#define MSG_VERSION 1

/* nng can hang on closing a socket with a larger message in transit. */
#define LIMIT_WIRE_BYTES (32 * KIB)
/* A message that goes by file. */
#define LIMIT_MESSAGE_BYTES (96 * MIB)

/* Room for the few copies that passing on a screenshot of the largest screen takes. */
#define MSG_WORKING_BYTES (8 * MIB)

enum msg_type {
    MSG_SPILLED, /* stands for a larger message, which is in the file that it names */

    /* To an actor. An operator sends the first of these to the supervisor. */
    MSG_CALL,
    MSG_CANCEL,
    MSG_PING,
    MSG_NOTICE,

    /* From an actor. The supervisor sends the first of these to an operator. */
    MSG_ANSWER,
    MSG_STATUS,
    MSG_LOST,
    MSG_RELEASE,

    MSG_TYPE_COUNT
};

/* Owns its body and blob. A zeroed one is empty. */
struct msg {
    enum msg_type type;
    uint64_t sequence; /* counts from 1 in each direction of a link */
    uint64_t id;       /* of the call that it is about, else 0 */
    json_t *body;      /* an object; NULL is sent as an empty one */
    struct buf blob;   /* images in base64, which stay out of jansson */
};

#define AUTO_MSG __attribute__((cleanup(msg_free)))

void msg_encode(struct buf *out, const struct msg *msg);

/* Takes any bytes, and allocates in proportion to their number. A failure leaves `msg` empty. */
bool msg_decode(const char *bytes, size_t size, struct msg *msg, struct error *err);

const char *msg_type_name(enum msg_type type);
void msg_free(struct msg *msg);

/* Whether the other side will take what msg_encode() made. One that it refuses ends the link. */
bool msg_check_size(const struct buf *encoded, struct error *err);

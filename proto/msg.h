/* The messages between the supervisor, its actors and operators, and their msgpack form.
 * docs/internals/architecture.md describes their bodies. */
#pragma once

#include "proto/json.h"
#include "proto/limits.h"

#define MSG_VERSION 1

/* The most that goes through nng at once: the kernel takes so much in one write, or none of it. */
#define LIMIT_WIRE_BYTES (16 * KIB)
#define LIMIT_BLOB_BYTES (96 * MIB)

/* Room for the few copies that passing on a screenshot of the largest screen takes. */
#define MSG_WORKING_BYTES (8 * MIB)

enum msg_type {
    /* To an actor. An operator sends the first of these to the supervisor. */
    MSG_CALL = 1,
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
    struct buf blob;   /* a call's arguments, or an answer's result, as JSON */

    /* Where the blob lies instead, in the memory that both ends share, unless the size is 0. */
    uint64_t shared_offset, shared_size;
};

#define AUTO_MSG __attribute__((cleanup(msg_free)))

void msg_encode(struct buf *out, const struct msg *msg);

/* All of that but the blob's own bytes, which come last. */
void msg_encode_head(struct buf *out, const struct msg *msg);

/* Takes any bytes, and allocates in proportion to their number. A failure leaves `msg` empty. */
bool msg_decode(const char *bytes, size_t size, struct msg *msg, struct error *err);

const char *msg_type_name(enum msg_type type);
void msg_free(struct msg *msg);

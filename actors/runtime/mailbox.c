#include "actors/runtime/mailbox.h"

#include <bsd/sys/queue.h>

#include "actors/runtime/loop.h"
#include "actors/runtime/wire.h"

/* nng_close() hangs, and with it every later one, if it meets a message that is half received. So a
 * closed mailbox first throws away what still comes, until nothing has for this long. */
#define DRAIN_MS 250

struct letter {
    STAILQ_ENTRY(letter) link;
    nng_msg *bytes;
};

struct mailbox {
    nng_socket socket;
    char *folder;
    struct watch receiving, sending;
    struct timer drained;
    STAILQ_HEAD(, letter) outbox;
    uint64_t sent, received;
    mailbox_fn *fn;
    void *arg;
};

static bool unpack_next(struct mailbox *box, nng_msg *bytes, struct msg *msg, struct error *err)
{
    if (!wire_unpack(box->folder, bytes, msg, err))
        return error_prefix(err, "a bad message");
    return msg->sequence == ++box->received ||
           error_set(err, ERROR_FAILED, "message %llu came where %llu was due",
                     (unsigned long long)msg->sequence, (unsigned long long)box->received);
}

/* One message a turn of the loop, so that a peer that floods starves no other. */
static void on_receivable(void *arg)
{
    struct mailbox *box = arg;
    nng_msg *bytes;
    if (nng_recvmsg(box->socket, &bytes, NNG_FLAG_NONBLOCK) != 0)
        return;
    AUTO_MSG struct msg msg = {0};
    struct error fault;
    bool good = unpack_next(box, bytes, &msg, &fault);
    nng_msg_free(bytes);
    if (!good)
        watch_stop(&box->receiving);
    box->fn(box->arg, good ? &msg : NULL, good ? NULL : &fault);
}

struct mailbox *mailbox_open(const char *folder, const char *name, bool listens, mailbox_fn *fn,
                             void *arg, struct error *err)
{
    AUTO_FREE struct mailbox *box = xalloc(sizeof(*box));
    if (!wire_open(&box->socket, wire_make_pair, folder, name, listens, err))
        return NULL;
    box->folder = xstrdup(folder);
    box->fn = fn;
    box->arg = arg;
    STAILQ_INIT(&box->outbox);
    watch_start(&box->receiving, wire_receive_fd(box->socket), EV_READ, on_receivable, box);
    return TAKE(box);
}

static void flush(void *arg)
{
    struct mailbox *box = arg;
    struct letter *letter;
    while ((letter = STAILQ_FIRST(&box->outbox)) &&
           nng_sendmsg(box->socket, letter->bytes, NNG_FLAG_NONBLOCK) == 0) {
        STAILQ_REMOVE_HEAD(&box->outbox, link);
        free(letter);
    }
    if (!letter)
        watch_stop(&box->sending);
    else if (!watch_running(&box->sending))
        watch_start(&box->sending, wire_send_fd(box->socket), EV_READ, flush, box);
}

bool mailbox_post(struct mailbox *box, struct msg *msg, struct error *err)
{
    nng_msg *bytes = NULL;
    nng_msg_alloc(&bytes, 0);
    msg->sequence = box->sent + 1;
    if (!wire_pack(box->folder, msg, xcheck(bytes), NULL, err)) {
        nng_msg_free(bytes);
        return false;
    }
    box->sent++;
    struct letter *letter = xalloc(sizeof(*letter));
    letter->bytes = bytes;
    STAILQ_INSERT_TAIL(&box->outbox, letter, link);
    flush(box);
    return true;
}

void mailbox_tell(struct mailbox *box, enum msg_type type, uint64_t id, json_t *body)
{
    AUTO_MSG struct msg msg = {.type = type, .id = id, .body = body};
    mailbox_post(box, &msg, NULL);
}

static void free_box(void *arg)
{
    struct mailbox *box = arg;
    watch_stop(&box->receiving);
    wire_close(box->socket);
    for (struct letter *letter; (letter = STAILQ_FIRST(&box->outbox));) {
        STAILQ_REMOVE_HEAD(&box->outbox, link);
        nng_msg_free(letter->bytes);
        free(letter);
    }
    free(box->folder);
    free(box);
}

static void drain(void *arg)
{
    struct mailbox *box = arg;
    nng_msg *bytes;
    if (nng_recvmsg(box->socket, &bytes, NNG_FLAG_NONBLOCK) == 0)
        nng_msg_free(bytes);
    timer_start(&box->drained, DRAIN_MS, free_box, box);
}

void mailbox_close(struct mailbox *box)
{
    if (!box)
        return;
    watch_stop(&box->sending);
    watch_start(&box->receiving, wire_receive_fd(box->socket), EV_READ, drain, box);
    timer_start(&box->drained, DRAIN_MS, free_box, box);
}

#include "actors/runtime/link/mailbox.h"

#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/link/wire.h"

#define SLICE_BYTES MIB

/* No page holds parts of two blobs, so each can be given back whole. */
#define PAGE_BYTES (64 * KIB)

static void fail(struct mailbox *box, const struct error *fault)
{
    wire_hold(box->wire, true);
    box->fn(box->arg, NULL, fault);
}

static bool read_slice(struct mailbox *box, struct msg *msg, struct error *err)
{
    size_t left = msg->shared_size - msg->blob.size, size = MIN(left, SLICE_BYTES);
    off_t offset = (off_t)(msg->shared_offset + msg->blob.size);
    char *slice = buf_reserve(&msg->blob, left);
    /* What has been read, or was never written, is zeros. */
    if (pread(box->receiving_fd, slice, size, offset) != (ssize_t)size || memchr(slice, 0, size))
        return error_set(err, ERROR_FAILED, "a bad message: its blob is not where it says");
    buf_commit(&msg->blob, size);
    fallocate(box->receiving_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset,
              (off_t)roundup(size, PAGE_BYTES));
    return true;
}

static void go_on_receiving(void *arg)
{
    struct mailbox *box = arg;
    struct error fault;
    if (box->arriving.shared_size > 0 && !read_slice(box, &box->arriving, &fault)) {
        fail(box, &fault);
        return;
    }
    bool whole = box->arriving.blob.size >= box->arriving.shared_size;
    wire_hold(box->wire, !whole);
    if (!whole) {
        timer_start(&box->next_slice, 0, go_on_receiving, box);
        return;
    }
    AUTO_MSG struct msg msg = box->arriving;
    box->arriving = (struct msg){0};
    box->fn(box->arg, &msg, NULL);
}

static bool decode_next(struct mailbox *box, const char *bytes, size_t size, struct error *err)
{
    if (!msg_decode(bytes, size, &box->arriving, err))
        return error_prefix(err, "a bad message");
    return box->arriving.sequence == ++box->received ||
           error_set(err, ERROR_FAILED, "message %llu came where %llu was due",
                     (unsigned long long)box->arriving.sequence, (unsigned long long)box->received);
}

static void on_bytes(void *box, const char *bytes, size_t size)
{
    struct error fault;
    if (decode_next(box, bytes, size, &fault))
        go_on_receiving(box);
    else
        fail(box, &fault);
}

static void release(struct mailbox *box)
{
    timer_stop(&box->next_slice);
    msg_free(&box->arriving);
    fd_close(&box->sending_fd);
    fd_close(&box->receiving_fd);
}

bool mailbox_open(struct mailbox *box, const char *folder, const char *name, bool listens,
                  struct error *err)
{
    box->wire = box->sending_fd >= 0 && box->receiving_fd >= 0
                    ? wire_open(folder, name, listens, on_bytes, box, err)
                    : error_errno_null(err, "share memory");
    if (!box->wire)
        release(box);
    return box->wire != NULL;
}

static bool share_blob(struct mailbox *box, struct msg *msg, struct error *err)
{
    if (msg->blob.size > LIMIT_BLOB_BYTES)
        return error_set(err, ERROR_RESOURCE, "it is over the limit of %zu MiB",
                         LIMIT_BLOB_BYTES / MIB);
    if (lseek(box->sending_fd, 0, SEEK_DATA) < 0) /* all has been read */
        box->next_offset = 0;
    msg->shared_offset = box->next_offset;
    msg->shared_size = msg->blob.size;
    box->next_offset += roundup(msg->blob.size, PAGE_BYTES);
    return pwrite(box->sending_fd, msg->blob.data, msg->blob.size, (off_t)msg->shared_offset) ==
               (ssize_t)msg->blob.size ||
           error_errno(err, "put a large message in memory");
}

bool mailbox_post(struct mailbox *box, struct msg msg, struct error *err)
{
    if (!box->wire)
        return true;
    AUTO_BUF struct buf bytes = {0};
    msg.sequence = box->sent + 1;
    if (msg.blob.size > LIMIT_WIRE_BYTES / 2 && !share_blob(box, &msg, err))
        return false;
    msg_encode(&bytes, &msg);
    if (bytes.size > LIMIT_WIRE_BYTES || !wire_send(box->wire, bytes.data, bytes.size))
        return error_set(err, ERROR_RESOURCE, "its link has no room for it");
    box->sent++;
    return true;
}

void mailbox_tell(struct mailbox *box, enum msg_type type, uint64_t id, json_t *body)
{
    mailbox_post(box, (struct msg){.type = type, .id = id, .body = body}, NULL);
    json_decref(body);
}

void mailbox_close(struct mailbox *box)
{
    if (box->wire)
        release(box);
    wire_close(TAKE(box->wire));
}

#include "tests/faults/raw.h"

#include <endian.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "actors/runtime/files/file.h"
#include "proto/msg.h"

static int open_socket(const char *folder, const char *name, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s", folder, name);
    const struct sockaddr *where = (const struct sockaddr *)&address;
    AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool attached = listens ? bind(fd, where, sizeof(address)) == 0 && listen(fd, SOMAXCONN) == 0
                            : connect(fd, where, sizeof(address)) == 0;
    return attached ? fd_take(&fd) : -1;
}

int raw_listen(const char *folder, const char *name)
{
    return open_socket(folder, name, true);
}

int raw_connect(const char *folder, const char *name)
{
    return open_socket(folder, name, false);
}

void raw_add_greeting(struct buf *out, enum raw_protocol protocol)
{
    const uint8_t greeting[] = {0, 'S', 'P', 0, 0, (uint8_t)protocol, 0, 0};
    buf_add(out, greeting, sizeof(greeting));
}

void raw_add_message(struct buf *out, uint32_t header, const struct buf *body)
{
    buf_add(out, &(uint8_t){1}, 1);
    buf_add(out, &(uint64_t){htobe64(sizeof(header) + body->size)}, sizeof(uint64_t));
    buf_add(out, &(uint32_t){htobe32(header)}, sizeof(header));
    buf_add(out, body->data, body->size);
}

int raw_stall(const char *folder, const char *name, enum raw_protocol protocol, struct dice *dice)
{
    AUTO_BUF struct buf body = {0}, bytes = {0};
    dice_add_bytes(dice, &body, dice_below(dice, 2) ? 8 : LIMIT_WIRE_BYTES);
    raw_add_greeting(&bytes, protocol);
    raw_add_message(&bytes, 1, &body);
    int fd = raw_connect(folder, name);
    fd_write_all(fd, bytes.data, dice_below(dice, bytes.size));
    return fd;
}

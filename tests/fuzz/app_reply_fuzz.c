/* The HTTP reply of an app's server, as the driver reads it. */
#include "tests/fuzz/fuzz.h"

/* Its parser is private, and the way to it is through a socket. */
#include "actors/guest/protocol/fetch.c" // NOLINT(bugprone-suspicious-include)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fetch_reply reply = {.body = fuzz_input(data, size)};
    split_reply(&reply);
    assert(reply.body.size <= size);
    assert(memcmp(reply.body.data, data + size - reply.body.size, reply.body.size) == 0);
    assert(!reply.type || !strpbrk(reply.type, "\r\n")); /* it goes into a header of our own */
    struct error err;
    json_auto_t *body = fetch_json(&reply, &err);
    assert(!body || (reply.status == 200 && json_is_object(body)));
    buf_free(&reply.body);
    free(reply.type);
    return 0;
}

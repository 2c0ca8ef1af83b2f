/* An apt repository's key file, armoured or binary. */
#include "actors/helper/bundle/key.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_BUF struct buf content = fuzz_input(data, size), packets = {0}, again = {0};
    if (!key_decode(&content, &packets, &err))
        return 0;
    assert(packets.size > 0 && packets.size <= size && !key_is_armoured(&packets));
    bool decoded = key_decode(&packets, &again, &err);
    assert(decoded && fuzz_same(&packets, &again));
    return 0;
}

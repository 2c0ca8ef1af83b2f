/* A package's desktop entry gains Electron's flag, and only once. */
#include "actors/helper/image/electron.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_BUF struct buf entry = fuzz_input(data, size), once = {0}, twice = {0};
    if (!electron_rewrite(&entry, &once, &err))
        return 0;
    bool again = electron_rewrite(&once, &twice, &err);
    assert(again && fuzz_same(&once, &twice));
    return 0;
}

/* A driver's PNG, in the check for a screen of one colour. */
#include "actors/computer/picture.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (picture_is_blank(data, size))
        assert(memcmp(data, "\x89PNG", 4) == 0 && memmem(data, size, "IDAT", 4));
    return 0;
}

/* The arguments of the driver's tools, which any process in a computer can send. */
#include "actors/guest/driver/tools/arguments.h"
#include "tests/fuzz/fuzz.h"

#define ALL_ARGUMENTS ((1U << ARGUMENT_COUNT) - 1)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    json_auto_t *given = json_parse((const char *)data, size);
    json_auto_t *read = given ? arguments_read(ALL_ARGUMENTS, 0, given, &err) : NULL;
    if (!read)
        return 0;
    json_auto_t *again = arguments_read(ALL_ARGUMENTS, 0, read, &err);
    assert(json_equal(again, read));
    int64_t count = json_get_int(read, "count", 1), ms = json_get_int(read, "ms", 0);
    assert(count >= 1 && count <= LIMIT_CLICK_COUNT && ms >= 0 && ms <= LIMIT_PAUSE_MS);
    return 0;
}

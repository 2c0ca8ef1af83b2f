/* The arguments of the driver's tools, which any process in a computer can send. */
#include "proto/ops/act.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct field any = {.type = FIELD_OBJECT, .members = action_members + 1};
    json_auto_t *given = json_parse((const char *)data, size);
    json_auto_t *read = schema_check(&any, given, SCHEMA_STRICT, NULL, NULL);
    if (!read)
        return 0;
    json_auto_t *again = schema_check(&any, read, SCHEMA_STRICT, NULL, NULL);
    assert(json_equal(again, read));
    int64_t count = json_get_int(read, "count", 1), ms = json_get_int(read, "ms", 0);
    assert(count >= 1 && count <= LIMIT_CLICK_COUNT && ms >= 0 && ms <= LIMIT_PAUSE_MS);
    return 0;
}

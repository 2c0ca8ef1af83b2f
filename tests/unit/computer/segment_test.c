#include "tests/unit/unit.h"

#include "actors/computer/record/segment.h"
#include "proto/limits.h"

#define HASH_OF_ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

static json_t *describe(const char *path, json_int_t bytes, const char *hash)
{
    json_auto_t *entry = json_pack("{sssIssss}", "path", path, "bytes", bytes, "sha256", hash,
                                   "file", "/etc/passwd");
    json_t *segment = segment_describe(entry);
    assert_null(json_object_get(segment, "file"));
    return segment;
}

static void expect(const char *name, bool passed, const struct error *err, const char *want)
{
    if (want ? passed || !strstr(err->text, want) : !passed)
        fail_msg("%s: %s", name, passed ? "passed" : err->text);
}

static void only_a_sane_entry_is_asked_for(UNUSED void **state)
{
    static const struct {
        const char *path;
        json_int_t bytes;
        const char *hash, *want;
    } cases[] = {
        {"rec-1/0000.mp4", 3, HASH_OF_ABC, NULL},
        {"rec-2/0000.mp4", 3, HASH_OF_ABC, "path"},
        {"rec-1/../../.ssh/0.mp4", 3, HASH_OF_ABC, "path"},
        {"rec-1", 3, HASH_OF_ABC, "path"},
        {"rec-1/0001.mp4", -3, HASH_OF_ABC, "no size"},
        {"rec-1/0002.mp4", 3, "ba78", "SHA-256"},
        {"rec-1/0003.mp4", LIMIT_FETCHED_SEGMENT_BYTES + 1, HASH_OF_ABC, "LIMIT_FETCHED"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *segment = describe(cases[i].path, cases[i].bytes, cases[i].hash);
        struct error err = {0};
        expect(cases[i].path, segment_check(segment, "rec-1", &err), &err, cases[i].want);
    }
}

static void only_the_promised_bytes_are_taken(UNUSED void **state)
{
    static const struct {
        const char *answer, *want;
    } cases[] = {
        {"{\"result\":{\"parts\":[{\"file\":{\"bytes\":\"YWJj\"}}]}}", NULL},
        {"{\"result\": {\"parts\": [{\"file\": {\"name\": \"a\", \"bytes\": \"YWJj\"}}]}}", NULL},
        {"{\"result\":{\"parts\":[]}}", "does not give"},
        {"", "does not give"},
        {"{\"bytes\":3}", "does not give"},
        {"{\"bytes\":\"YWJj", "base64"},
        {"{\"bytes\":\"YW!j\"}", "base64"},
        {"{\"bytes\":\"YWI=\"}", "has 2 bytes"},
        {"{\"bytes\":\"YWJk\"}", "SHA-256"},
    };
    json_auto_t *segment = describe("rec-1/0000.mp4", 3, HASH_OF_ABC);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf answer = {0}, video = {0};
        struct error err = {0};
        buf_add_text(&answer, cases[i].answer);
        expect(cases[i].answer, segment_extract(segment, &answer, &video, &err), &err,
               cases[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_sane_entry_is_asked_for),
        cmocka_unit_test(only_the_promised_bytes_are_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A recording's manifest entry and, on the next line, the driver's answer that brings its file. */
#include "actors/computer/record/segment.h"
#include "proto/limits.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_BUF struct buf answer = fuzz_input(data, size), video = {0};
    AUTO_FREE char *line = fuzz_take_line(&answer);
    json_auto_t *entry = json_parse(line, strlen(line));
    json_auto_t *segment = segment_describe(entry);
    if (!segment_check(segment, "r1", &err))
        return 0;
    json_auto_t *request = segment_request(segment);
    assert(request && !strstr(json_get_text(segment, "path", ""), ".."));
    assert(segment_answer_limit(segment) < 2 * LIMIT_FETCHED_SEGMENT_BYTES);
    if (segment_extract(segment, &answer, &video, &err))
        assert((int64_t)video.size == json_get_int(segment, "bytes", -1));
    return 0;
}

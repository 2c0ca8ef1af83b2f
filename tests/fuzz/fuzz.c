#include "tests/fuzz/fuzz.h"

struct buf fuzz_input(const uint8_t *data, size_t size)
{
    /* With no room to spare, so that a read past its end is seen. */
    struct buf input = {xalloc(size + 1), size, size + 1};
    memcpy(input.data, data, size);
    return input;
}

char *fuzz_take_line(struct buf *input)
{
    size_t size = strcspn(input->data, "\n");
    char *line = xstrndup(input->data, size);
    buf_drop_front(input, MIN(size + 1, input->size));
    return line;
}

struct buf fuzz_take_part(struct buf *input)
{
    const char *end = memchr(input->data, '\f', input->size);
    size_t size = end ? (size_t)(end - input->data) : input->size;
    struct buf part = fuzz_input((const uint8_t *)input->data, size);
    buf_drop_front(input, MIN(size + 1, input->size));
    return part;
}

bool fuzz_can_write(const json_t *value)
{
    AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY);
    return text;
}

bool fuzz_same(const struct buf *one, const struct buf *other)
{
    return one->size == other->size && memcmp(buf_text(one), buf_text(other), one->size) == 0;
}

bool fuzz_is_json_line(const char *bytes, size_t size)
{
    json_auto_t *value = json_parse(bytes, size);
    return value && !memchr(bytes, '\n', size);
}

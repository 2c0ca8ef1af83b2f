/* A line with a file's name, and two forms of that file with a form feed between them. */
#include "actors/judge/diff/diff.h"
#include "actors/judge/value.h"
#include "tests/fuzz/fuzz.h"

static size_t count_changes(const char *name, struct document *before, struct document *after)
{
    AUTO_CHANGES struct changes changes = {0};
    diff_documents(before, after, &(struct diff_options){name, diff_shape(before, after, false)},
                   &changes);
    EACH_CHANGE (change, &changes) {
        AUTO_BUF struct buf words = {0};
        change_describe(change, &words);
        assert(words.size);
    }
    return changes.count;
}

static bool read_form(struct document *document, const char *name, struct buf *bytes)
{
    document_read(document, name, bytes, NULL);
    if (document->error)
        return false;
    assert(fuzz_can_write(document_content(document, document->shape)));
    assert(count_changes(name, document, document) == 0);
    return true;
}

/* What the comparison must see all of, or NULL. */
static const json_t *whole_content(const struct document *document)
{
    if (document_is(document, "xml"))
        return json_object_get(document->view, "root");
    const json_t *lines = json_object_get(document->view, "lines");
    bool ends_blank = !json_string_length(json_array_get(lines, json_array_size(lines) - 1));
    return document->shape == SHAPE_LINES && ends_blank ? NULL : document->view;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf second = fuzz_input(data, size);
    AUTO_FREE char *name = fuzz_take_line(&second);
    AUTO_BUF struct buf first = fuzz_take_part(&second);
    AUTO_DOCUMENT struct document before = {0}, after = {0};
    bool has_before = read_form(&before, name, &first);
    if (!read_form(&after, name, &second) || !has_before || count_changes(name, &before, &after))
        return 0;
    if ((after.shape == SHAPE_LINES || after.shape == SHAPE_TREE) && whole_content(&before) &&
        whole_content(&after))
        assert(value_same(whole_content(&before), whole_content(&after)));
    return 0;
}

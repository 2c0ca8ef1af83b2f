/* The entries of an office file, unpacked: each is a line with its name and then its content, with
 * form feeds between them. */
#include "actors/judge/diff/diff.h"
#include "actors/judge/read/office.h"
#include "tests/fuzz/fuzz.h"

static void unpack(struct buf *input, struct zip *zip)
{
    while (input->size) {
        zip->entries = xrealloc(zip->entries, (zip->count + 1) * sizeof(*zip->entries));
        struct zip_entry *entry = &zip->entries[zip->count++];
        entry->name = fuzz_take_line(input);
        entry->bytes = fuzz_take_part(input);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf input = fuzz_input(data, size);
    AUTO_DOCUMENT struct document document = {.format = "zip"};
    struct error err = {0};
    unpack(&input, &document.zip);
    bool whole = office_read(&document.zip, &document.meaning, &err);
    assert(whole == !*err.text && (whole || !document.meaning));
    if (!document.meaning)
        return 0;
    assert(fuzz_can_write(document.meaning));
    document.shape = json_object_get(document.meaning, "sheets") ? SHAPE_SHEETS : SHAPE_PARAGRAPHS;
    AUTO_CHANGES struct changes changes = {0};
    diff_documents(&document, &document, &(struct diff_options){"file", document.shape}, &changes);
    assert(changes.count == 0);
    return 0;
}

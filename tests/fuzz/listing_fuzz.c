/* The list of a copy out of a computer: no item of one that passes leads outside, or behind a link.
 */
#include "actors/runtime/files/listing.h"
#include "proto/path.h"
#include "proto/text.h"
#include "tests/fuzz/fuzz.h"

static bool follows_its_folder(const struct buf *listing, const struct listing_item *item)
{
    const char *slash = strrchr(item->path, '/');
    AUTO_FREE char *parent = xstrndup(item->path, slash ? (size_t)(slash - item->path) : 0);
    struct listing_item earlier;
    for (size_t offset = 0; listing_next(listing, &offset, &earlier) && earlier.path != item->path;)
        if (earlier.kind == LISTING_FOLDER && text_is(earlier.path, parent))
            return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_BUF struct buf listing = fuzz_input(data, size);
    if (!listing_check(&listing, &err))
        return 0;
    size_t offset = 0;
    uint64_t bytes = 0;
    for (struct listing_item item; listing_next(&listing, &offset, &item);) {
        AUTO_FREE char *clean = path_clean(item.path);
        assert(text_is(clean, item.path));
        assert(listing_item_bytes(&item) <= MIN(item.size, LIMIT_COPY_BYTES - bytes));
        bytes += listing_item_bytes(&item);
        bool is_companion = listing.data[0] == LISTING_FILE && !strchr(item.path, '/');
        assert(!*item.path || is_companion || follows_its_folder(&listing, &item));
    }
    assert(offset == size);
    return 0;
}

/* A path and, on the next line, the target of a link there. */
#include "proto/path.h"
#include "proto/text.h"
#include "tests/fuzz/fuzz.h"

/* Whether the path ever rises above where it starts. */
static bool climbs_out(const char *path)
{
    AUTO_FREE char *parts = xstrdup(path);
    int depth = 0;
    for (char *rest = parts, *part; depth >= 0 && (part = strsep(&rest, "/"));)
        depth += text_is(part, "..") ? -1 : *part && !text_is(part, ".");
    return depth < 0 || path[0] == '/';
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf target = fuzz_input(data, size);
    AUTO_FREE char *path = fuzz_take_line(&target);
    AUTO_FREE char *clean = path_clean(path);
    if (!clean)
        return 0;
    AUTO_FREE char *again = path_clean(clean);
    assert(!climbs_out(path) && text_is(again, clean) && path_within(clean, clean));
    if (*clean && path_link_stays_inside(clean, target.data)) {
        AUTO_FREE char *followed = xformat("%s/../%s", clean, target.data);
        assert(target.data[0] != '/' && !climbs_out(followed));
    }
    return 0;
}

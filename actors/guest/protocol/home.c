#include "actors/guest/protocol/home.h"

#include "actors/guest/system/layout.h"
#include "proto/limits.h"
#include "proto/path.h"
#include "proto/text.h"

bool home_check_path(const char *path, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(path);
    for (char *rest = copy, *segment; (segment = strsep(&rest, "/"));)
        if (!*segment || text_is(segment, ".") || text_is(segment, "..") || strchr(segment, '\\'))
            return error_set(err, ERROR_INVALID_ARGUMENT,
                             "'%s' must be relative to the home, with no backslash and no empty, "
                             "'.' or '..' segment",
                             path);
    return true;
}

bool home_check_paths(const json_t *paths, struct error *err)
{
    size_t index;
    const json_t *item;
    json_array_foreach (paths, index, item) {
        const char *path = json_plain_text(item);
        if (!path)
            return error_set(err, ERROR_INVALID_ARGUMENT, "each path must be a string");
        if (!home_check_path(path, err))
            return false;
    }
    return true;
}

bool home_is_carrels(const char *home_path)
{
    return path_within(home_path, RECORDINGS_FOLDER) ||
           text_starts(home_path, LAYOUT_LAUNCHER_PREFIX);
}

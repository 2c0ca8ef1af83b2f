#include "actors/guest/protocol/home.h"

#include "actors/guest/system/layout.h"
#include "actors/guest/system/link.h"
#include "actors/runtime/files/places.h"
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

void home_read_paths(const json_t *paths, struct words *out)
{
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        words_add(out, text_is(path, ".") ? "" : path);
    }
}

const char *home_root_of(const char *path)
{
    return link_present() && path_within(path, RECORDINGS_FOLDER) ? LAYOUT_RUN : places_home();
}

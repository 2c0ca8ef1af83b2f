#include "proto/path.h"

#include "proto/text.h"

char *path_clean(const char *path)
{
    if (path[0] == '/')
        return NULL;
    AUTO_FREE char *copy = xstrdup(path);
    AUTO_BUF struct buf clean = {0};
    for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
        if (text_is(part, ".."))
            return NULL;
        if (*part && !text_is(part, "."))
            buf_format(&clean, "%s%s", clean.size ? "/" : "", part);
    }
    return buf_take(&clean);
}

char *path_absolute(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    AUTO_BUF struct buf plain = {0};
    for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
        if (text_is(part, "..") && plain.size > 0)
            buf_truncate(&plain, (size_t)(strrchr(plain.data, '/') - plain.data));
        else if (*part && !text_is(part, ".") && !text_is(part, ".."))
            buf_format(&plain, "/%s", part);
    }
    return plain.size > 0 ? buf_take(&plain) : xstrdup("/");
}

bool path_within(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    return size == 0 || (text_starts(path, folder) && (path[size] == '\0' || path[size] == '/'));
}

/* Only a leading ".." can be judged by its text: a later one may follow another link. */
bool path_link_stays_inside(const char *path, const char *target)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (text_is(target, ".."))
            return true;
        if (text_starts(target, "../"))
            target += strlen("../");
    }
    AUTO_FREE char *rest = path_clean(target);
    return rest != NULL;
}

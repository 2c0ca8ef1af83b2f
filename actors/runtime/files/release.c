#include "actors/runtime/files/release.h"

#include <fcntl.h>
#include <string.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"

char *release_field(const char *name)
{
    AUTO_BUF struct buf lines = {0};
    buf_add_text(&lines, "\n");
    file_read(AT_FDCWD, "/etc/os-release", 64 * KIB, &lines, NULL);
    AUTO_FREE char *start = xformat("\n%s=", name);
    const char *value = strstr(buf_text(&lines), start);
    if (!value)
        return NULL;
    value += strlen(start);
    value += strspn(value, "\"'");
    return xstrndup(value, strcspn(value, "\"'\n"));
}

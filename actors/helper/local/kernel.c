#include "actors/helper/local/kernel.h"

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"

char *kernel_read(const char *folder, const char *name)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    AUTO_BUF struct buf text = {0};
    file_read(AT_FDCWD, path, 64 * MIB, &text, NULL);
    return xstrndup(buf_text(&text), text.size - (text_ends(text.data, "\n") ? 1 : 0));
}

bool kernel_says(const char *folder, const char *name, const char *value)
{
    AUTO_FREE char *text = kernel_read(folder, name);
    return text_is(text, value);
}

bool kernel_write(const char *folder, const char *name, const char *value)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fd_write_all(fd, value, strlen(value));
}

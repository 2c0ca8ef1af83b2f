#include "actors/transfer/recovery.h"

#include <fnmatch.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"

#define LIMIT_MENDED_BYTES (16 * MIB)

static void drop_lines(struct buf *text, const char *mark)
{
    AUTO_FREE char *old = buf_take(text);
    for (char *rest = old, *line; (line = strsep(&rest, "\n"));)
        if (!strstr(line, mark))
            buf_format(text, "%s%s", line, rest ? "\n" : "");
}

static void mend_chromium(struct buf *text)
{
    static const char crashed[] = "\"exit_type\":\"Crashed\"";
    AUTO_FREE char *old = buf_take(text);
    const char *at = strstr(old, crashed);
    if (at)
        buf_format(text, "%.*s\"exit_type\":\"Normal\"", (int)(at - old), old);
    buf_add_text(text, at ? at + strlen(crashed) : old);
}

static void mend_libreoffice(struct buf *text)
{
    drop_lines(text, "oor:path=\"/org.openoffice.Office.Recovery/Recovery");
}

/* A star matches slashes too. */
static const struct {
    const char *pattern;
    void (*mend)(struct buf *text);
} mends[] = {
    {".config/*/Preferences", mend_chromium},
    {".config/libreoffice/*/registrymodifications.xcu", mend_libreoffice},
};

static bool mend_file(const char *path, const struct listing_item *item,
                      void (*mend)(struct buf *text))
{
    AUTO_BUF struct buf text = {0};
    if (!file_read(AT_FDCWD, path, LIMIT_MENDED_BYTES, &text, NULL) ||
        strlen(buf_text(&text)) != text.size)
        return true;
    mend(&text);
    if (text.size == item->size)
        return true;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, item->modified};
    chmod(path, S_IRUSR | S_IWUSR);
    AUTO_FD int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (fd < 0 || !fd_write_all(fd, text.data, text.size))
        return false;
    fchmod(fd, item->mode);
    futimens(fd, times);
    return true;
}

bool recovery_erase_notes(const char *seed, const struct buf *listing, struct error *err)
{
    struct listing_item item;
    for (size_t offset = 0; listing_next(listing, &offset, &item);)
        for (size_t i = 0; item.kind == LISTING_FILE && i < COUNT_OF(mends); i++) {
            if (fnmatch(mends[i].pattern, item.path, 0) != 0)
                continue;
            AUTO_FREE char *path = listing_place(seed, true, item.path);
            if (!mend_file(path, &item, mends[i].mend))
                return error_errno(err, "write %s", item.path);
        }
    return true;
}

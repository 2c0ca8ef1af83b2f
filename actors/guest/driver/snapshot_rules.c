#include "actors/guest/driver/snapshot_rules.h"

#include <fnmatch.h>

#include "actors/runtime/file.h"
#include "proto/limits.h"

#define LIMIT_MENDED_BYTES (16 * MIB)

/* In these patterns a star matches slashes too. Most begin with a dot, and so hold only in the
 * apps' hidden folders: a person's own Cache folder or Cargo.lock is kept. */
static const struct {
    const char *pattern, *reason;
} omissions[] = {
    {".cache", "cache"},
    {".*/@(*[a-zU ]Cache|[Cc]ache|cache2|CachedData|*_crx_cache)", "cache"},
    {".*/@(Crashpad|Crash Reports|BrowserMetrics*)", "cache"},
    {".*/@(Singleton*|lock|LOCK|lockfile|*.lock|.parentlock)", "lock"},
    {"?(*/).~lock.*#", "lock"},
};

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

static const struct {
    const char *pattern;
    void (*mend)(struct buf *text);
} mends[] = {
    {".config/*/Preferences", mend_chromium},
    {".config/libreoffice/*/registrymodifications.xcu", mend_libreoffice},
};

/* SQLite makes this index of its log again, and an old one must not meet a new log. */
static bool is_log_index(const char *full)
{
    if (fnmatch("*-shm", full, 0) != 0)
        return false;
    AUTO_FREE char *log = xformat("%.*s-wal", (int)(strlen(full) - strlen("-shm")), full);
    return file_exists(AT_FDCWD, log);
}

const char *snapshot_rules_reason(const struct walk_entry *entry)
{
    for (size_t i = 0; i < COUNT_OF(omissions); i++)
        if (fnmatch(omissions[i].pattern, entry->path, FNM_EXTMATCH) == 0)
            return omissions[i].reason;
    return is_log_index(entry->full) ? "lock" : NULL;
}

bool snapshot_rules_mend(const struct walk_entry *entry, const char *to_root, struct error *err)
{
    for (size_t i = 0; S_ISREG(entry->status.st_mode) && i < COUNT_OF(mends); i++) {
        if (fnmatch(mends[i].pattern, entry->path, 0) != 0)
            continue;
        AUTO_FREE char *copy = xformat("%s/%s", to_root, entry->path);
        AUTO_BUF struct buf text = {0};
        if (!file_read(AT_FDCWD, copy, LIMIT_MENDED_BYTES, &text, NULL) ||
            strlen(buf_text(&text)) != text.size)
            continue;
        mends[i].mend(&text);
        return file_write(AT_FDCWD, copy, text.data, text.size, 0644, err);
    }
    return true;
}

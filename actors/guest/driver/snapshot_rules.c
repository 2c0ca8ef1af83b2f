#include "actors/guest/driver/snapshot_rules.h"

#include <fnmatch.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/writers.h"
#include "proto/text.h"

#define MOST_LOCK_BYTES 256

/* Where apps keep their own files. People keep projects in other hidden folders. */
#define SETTINGS "@(.config|.local/share|.local/state|.mozilla|.thunderbird)/*"

/* A lock holds nothing, or the id of a process. Cargo.lock and its like hold work. */
static bool holds_no_work(const struct walk_entry *entry)
{
    AUTO_BUF struct buf text = {0};
    return S_ISLNK(entry->status.st_mode) || S_ISSOCK(entry->status.st_mode) ||
           (file_read(AT_FDCWD, entry->full, MOST_LOCK_BYTES, &text, NULL) &&
            (text.size == 0 || text_matches(text.data, "^[0-9]+(\n.*)?$")));
}

static bool is_chromiums_cache(const struct walk_entry *entry)
{
    AUTO_FREE char *data = xformat("%s/Cache_Data", entry->full);
    AUTO_FREE char *index = xformat("%s/index-dir", entry->full);
    return file_exists(AT_FDCWD, data) || file_exists(AT_FDCWD, index);
}

/* SQLite makes this index of its log again, and an old one must not meet a new log. */
static bool is_log_index(const struct walk_entry *entry)
{
    AUTO_FREE char *database = xstrndup(entry->full, strlen(entry->full) - strlen("-shm"));
    AUTO_FREE char *log = xformat("%s-wal", database);
    return file_exists(AT_FDCWD, log) && writers_is_database(database);
}

/* A name is tried first, since few have one of these. In a path a star matches slashes too. */
static const struct {
    const char *name, *path, *reason;
    bool (*confirm)(const struct walk_entry *entry); /* may be NULL */
} omissions[] = {
    {".cache", ".cache", "cache"},

    /* Chromium and Electron */
    {"@(GPU|Code |Shader|GrShader|GraphiteDawn|Dawn|DawnGraphite|DawnWebGPU)Cache", ".config/*",
     "cache"},
    {"@(CachedData|*_crx_cache|Crashpad|Crash Reports|BrowserMetrics*)", ".config/*", "cache"},
    {"Cache", ".config/*", "cache", is_chromiums_cache},
    {"Singleton@(Lock|Socket|Cookie)", ".config/*", "lock"},

    /* Firefox and Thunderbird */
    {"@(cache2|startupCache|shader-cache|Crash Reports)", "@(.mozilla|.thunderbird)/*", "cache"},

    /* LibreOffice */
    {"cache", ".config/libreoffice/+([0-9])/cache", "cache"},
    {".lock", ".config/libreoffice/+([0-9])/.lock", "lock"},
    {".~lock.*#", "*", "lock"},

    {"@(lock|LOCK|lockfile|*.lock|.parentlock)", SETTINGS, "lock", holds_no_work},
    {"*-shm", "*", "lock", is_log_index},
};

const char *snapshot_rules_reason(const struct walk_entry *entry)
{
    const char *name = strrchr(entry->full, '/') + 1;
    if (strstr(entry->full, "/.git/"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(omissions); i++)
        if (fnmatch(omissions[i].name, name, FNM_EXTMATCH) == 0 &&
            fnmatch(omissions[i].path, entry->path, FNM_EXTMATCH) == 0 &&
            (!omissions[i].confirm || omissions[i].confirm(entry)))
            return omissions[i].reason;
    return NULL;
}

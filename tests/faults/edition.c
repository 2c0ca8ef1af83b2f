#include "tests/faults/edition.h"

#include <fts.h>
#include <stdio.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"

#define LINE_BYTES 32
#define BLOCK_BYTES (4 * KIB)
#define FOLDERS 3

#define NOTE_FLAW(edition, ...) snprintf((edition)->flaw, sizeof((edition)->flaw), __VA_ARGS__)

static void read_block(struct edition *edition, const char *block, size_t serial, const char *name)
{
    int number = (int)strtol(block, NULL, 10);
    AUTO_FREE char *line = xformat("%07d %07zu %-15s\n", number, serial, name);
    if (serial == 0)
        edition->newest = edition->oldest = number;
    if (memcmp(block, line, LINE_BYTES) != 0 ||
        memcmp(block, block + LINE_BYTES, BLOCK_BYTES - LINE_BYTES) != 0)
        NOTE_FLAW(edition, "%s, which is not what belongs at block %zu", name, serial);
    else if (number > edition->oldest ||
             (number < edition->newest - 1 && edition->newest != FIRST_RUNNING_EDITION))
        NOTE_FLAW(edition, "a mixture: edition %d in %s, after %d", number, name, edition->oldest);
    edition->oldest = number;
}

static void read_file(struct edition *edition, const char *path, const char *name, size_t *serial)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    char block[BLOCK_BYTES + 1] = {0};
    size_t first = *serial;
    ssize_t got = 0;
    while (!*edition->flaw && (got = read(fd, block, BLOCK_BYTES)) == BLOCK_BYTES)
        read_block(edition, block, (*serial)++, name);
    if (!*edition->flaw && (got != 0 || *serial == first))
        NOTE_FLAW(edition, "%s, cut short", name);
}

static int by_name(const FTSENT **one, const FTSENT **other)
{
    return strcmp((*one)->fts_name, (*other)->fts_name);
}

struct edition edition_read(const char *folder)
{
    struct edition edition = {.exists = access(folder, F_OK) == 0};
    if (!edition.exists)
        return edition;
    AUTO_FREE char *top = xstrdup(folder);
    FTS *walk = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    size_t serial = 0, folders = 0;
    for (const FTSENT *entry; !*edition.flaw && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F && entry->fts_level > 0)
            read_file(&edition, entry->fts_path, entry->fts_path + strlen(top) + 1, &serial);
        else if (entry->fts_info == FTS_D && entry->fts_name[0] != '.')
            folders++;
        else if (entry->fts_info != FTS_DP)
            NOTE_FLAW(&edition, "%s, which does not belong", entry->fts_name);
    }
    fts_close(walk);
    if (!*edition.flaw && (serial * BLOCK_BYTES != EDITION_BYTES || folders != FOLDERS))
        NOTE_FLAW(&edition, "only %zu blocks, in %zu folders", serial, folders);
    return edition;
}

bool edition_is(const struct edition *edition, int number)
{
    return edition->exists && !*edition->flaw && edition->newest == number &&
           edition->oldest == number;
}

const char *edition_describe(const struct edition *edition)
{
    static char text[sizeof(edition->flaw)];
    if (!edition->exists)
        return "nothing";
    if (*edition->flaw)
        snprintf(text, sizeof(text), "%s", edition->flaw);
    else
        snprintf(text, sizeof(text), "edition %d", edition->newest);
    return text;
}

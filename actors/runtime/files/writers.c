#include "actors/runtime/files/writers.h"

#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/text.h"

#define LIMIT_MOMENT_TRIES 50
#define LIMIT_MOMENT_S 2
#define PAUSE_US 7000

/* A file that is open for writing, but was left alone for longer, is not in the middle of it. */
#define FRESH_S 1

/* From SQLite's file format. Its writer locks these bytes while it changes the database itself. */
#define DATABASE_MAGIC "SQLite format 3\0"
#define JOURNAL_MAGIC "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
#define SHARED_LOCK_OFFSET 0x40000002
#define LEAST_PAGE_BYTES 512

enum writing {
    WRITING_NONE,
    WRITING_USABLE, /* a better moment may come */
    WRITING_TORN,
};

static int open_file(const char *path)
{
    return open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
}

static bool starts_with(const char *path, const char *magic, size_t size)
{
    char start[sizeof(DATABASE_MAGIC)];
    AUTO_FD int fd = open_file(path);
    return fd >= 0 && pread(fd, start, size, 0) == (ssize_t)size && memcmp(start, magic, size) == 0;
}

bool writers_is_database(const char *path)
{
    return starts_with(path, DATABASE_MAGIC, sizeof(DATABASE_MAGIC) - 1);
}

bool writers_log_matters(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           (text_ends(path, "-wal") || starts_with(path, JOURNAL_MAGIC, sizeof(JOURNAL_MAGIC) - 1));
}

/* With its journal or its log, a database is whole at any moment, as after a crash. */
static enum writing judge_database(const char *path)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = SHARED_LOCK_OFFSET, .l_len = 1};
    AUTO_FD int fd = open_file(path);
    if (fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
        return WRITING_NONE;
    AUTO_FREE char *journal = xformat("%s-journal", path), *log = xformat("%s-wal", path);
    if (writers_log_matters(journal))
        return WRITING_USABLE;
    return file_exists(AT_FDCWD, journal) || file_exists(AT_FDCWD, log) ? WRITING_NONE
                                                                        : WRITING_TORN;
}

/* The kernel grants a read lease only on a file that nobody has open for writing. */
static bool is_open_for_writing(const char *path)
{
    AUTO_FD int fd = open_file(path);
    fcntl(fd, F_SETSIG, SIGURG); /* the usual signal for a broken lease would end us */
    return fcntl(fd, F_SETLEASE, F_RDLCK) < 0 && errno == EAGAIN;
}

static enum writing judge_file(const char *path, const struct listing_item *item, time_t now)
{
    if (item->size > 0 && item->size % LEAST_PAGE_BYTES == 0 && writers_is_database(path))
        return judge_database(path);
    bool is_log = text_ends(path, "-wal") || text_ends(path, "-journal") || text_ends(path, "-shm");
    return !is_log && item->modified.tv_sec >= now - FRESH_S && is_open_for_writing(path)
               ? WRITING_USABLE
               : WRITING_NONE;
}

static enum writing judge_all(const struct tree_reader *reader, struct error *err)
{
    enum writing worst = WRITING_NONE;
    struct listing_item item;
    time_t now = time(NULL);
    for (size_t offset = 0; listing_next(&reader->listing, &offset, &item);) {
        AUTO_FREE char *path = listing_place(reader->top, reader->top_is_folder, item.path);
        enum writing writing =
            item.kind == LISTING_FILE ? judge_file(path, &item, now) : WRITING_NONE;
        if (writing == WRITING_TORN) {
            error_fill(err, ERROR_FAILED,
                       "the database %s is being written with no journal, so a copy could be torn; "
                       "try again, or close its app",
                       path);
            errno = EBUSY;
            return WRITING_TORN;
        }
        worst = MAX(worst, writing);
    }
    return worst;
}

bool writers_await_moment(const struct writers_moment *moment, struct tree_reader *reader,
                          struct error *err)
{
    time_t deadline = time(NULL) + LIMIT_MOMENT_S;
    for (int tries = 1;; tries++) {
        if (moment->hold)
            moment->hold(true);
        if (!moment->list(moment->arg, reader, err))
            return false;
        enum writing writing = judge_all(reader, err);
        if (writing == WRITING_NONE || tries == LIMIT_MOMENT_TRIES || time(NULL) > deadline)
            return writing != WRITING_TORN;
        if (moment->hold)
            moment->hold(false);
        usleep(PAUSE_US);
    }
}

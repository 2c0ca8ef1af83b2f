#include "actors/helper/image/fingerprint.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "actors/runtime/files/file.h"
#include "proto/text.h"

#define FNV_PRIME 0x100000001b3U
#define OPEN_TO_ALL (S_IROTH | S_IXOTH)

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size-- > 0; byte++)
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): all are set */
        hash = (hash ^ *byte) * FNV_PRIME;
    return hash ^ hash >> 32;
}

static uint64_t mix_name(uint64_t path_hash, const char *name)
{
    return mix(path_hash, name, strlen(name) + 1);
}

static bool is_usr_share(uint64_t path_hash)
{
    return path_hash == mix_name(mix_name(FNV_PRIME, "usr"), "share");
}

/* Whether the failure lies with the files, and not with us. */
static bool is_damage(int cause)
{
    return cause == ENOENT || cause == ENOTDIR || cause == EIO || cause == EUCLEAN ||
           cause == EBADMSG;
}

/* Entries are summed, since their order differs between copies. Folders that are closed to others
 * are not entered, so that it does not matter who looks. Those of /usr/share go to `data_sum`, or
 * are left out if that is NULL. */
static bool add_folder(int parent_fd, const char *name, uint64_t path_hash, uint64_t *sum,
                       uint64_t *data_sum)
{
    uint64_t *below = is_usr_share(path_hash) ? data_sum : sum;
    AUTO_FD int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return is_damage(errno);
    int folder_fd = fd_take(&fd);
    bool told = true;
    for (const struct dirent *entry; told && (entry = readdir(folder));) {
        struct stat status;
        if (text_is(entry->d_name, ".") || text_is(entry->d_name, ".."))
            continue;
        if (fstatat(folder_fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
            told = is_damage(errno);
            continue;
        }
        bool is_file = S_ISREG(status.st_mode);
        const int64_t facts[] = {status.st_mode, is_file ? status.st_size : 0,
                                 is_file ? status.st_mtime : 0};
        uint64_t hash = mix_name(path_hash, entry->d_name);
        *sum += mix(hash, facts, sizeof(facts));
        if (below && S_ISDIR(status.st_mode) && (status.st_mode & OPEN_TO_ALL) == OPEN_TO_ALL)
            told = add_folder(folder_fd, entry->d_name, hash, below, data_sum);
    }
    closedir(folder);
    return told;
}

bool fingerprint_take(const char *folder, bool whole, struct fingerprint *fingerprint)
{
    uint64_t sum = 0, data_sum = 0;
    bool told = add_folder(AT_FDCWD, folder, FNV_PRIME, &sum, whole ? &data_sum : NULL);
    text_hex(fingerprint->outline, &sum, sizeof(sum));
    sum += data_sum;
    text_hex(fingerprint->whole, &sum, sizeof(sum));
    return told;
}

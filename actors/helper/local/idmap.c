#include "actors/helper/local/idmap.h"

#include <pwd.h>
#include <unistd.h>

#include "actors/helper/local/kernel.h"
#include "proto/text.h"

/* For root, which seldom has a range: above those of useradd, systemd and most directories. */
#define ROOT_FIRST_ID 0x7CA70000U
#define SUGGESTED_FIRST_ID 524288
#define NOBODY 65534
#define FEWEST_IDS 65001 /* Debian's last is 64999, and then there is nobody */
#define EVERY_ID UINT32_MAX

struct kind {
    const char *existing; /* in /proc/self: the ids that our own namespace has */
    const char *granted;  /* in /etc */
    unsigned own;
};

static const char *user_name(void)
{
    const struct passwd *entry = geteuid() == 0 ? NULL : getpwuid(geteuid());
    return entry ? entry->pw_name : geteuid() == 0 ? "root" : "$USER";
}

static uint64_t size_of(const struct idmap *map)
{
    uint64_t size = 0;
    for (size_t i = 0; i < map->count; i++)
        size += map->ranges[i].count;
    return size;
}

/* One range is kept free, for nobody. The kernel refuses ranges that overlap. */
static void append(struct idmap *map, uint64_t from, uint64_t to)
{
    uint64_t size = size_of(map);
    to = MIN(to, from + IDMAP_COUNT - size);
    for (const struct id_range *had = map->ranges; had < map->ranges + map->count; had++)
        if (from < had->outside + had->count && had->outside < to)
            return;
    if (from < to && map->count < IDMAP_MOST_RANGES - 1)
        map->ranges[map->count++] = (struct id_range){size, from, to - from};
}

/* Adds those of the ids that exist here, but for root's and our own. */
static void take(struct idmap *map, const struct kind *kind, uint64_t first, uint64_t count)
{
    AUTO_FREE char *existing = kernel_read("/proc/self", kind->existing);
    for (char *rest = existing, *line; (line = strsep(&rest, "\n"));) {
        uint64_t start = strtoull(line, &line, 10);
        strtoull(line, &line, 10);
        uint64_t end = start + strtoull(line, NULL, 10);
        uint64_t from = MAX(MAX(start, first), 1), to = MIN(end, first + count);
        append(map, from, MIN(to, kind->own));
        append(map, MAX(from, (uint64_t)kind->own + 1), to);
    }
}

static bool take_whole(struct idmap *map, const struct kind *kind, uint64_t first, uint64_t count)
{
    *map = (struct idmap){0};
    take(map, kind, first, count);
    return size_of(map) == IDMAP_COUNT;
}

/* One whole range is preferred to several parts. */
static void take_granted(struct idmap *map, const struct kind *kind)
{
    AUTO_FREE char *table = kernel_read("/etc", kind->granted);
    AUTO_FREE char *number = xformat("%u", geteuid()), *user = xstrdup(user_name());
    struct idmap parts = {0};
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        const char *owner = strsep(&line, ":"), *start = strsep(&line, ":");
        if (!line || !(text_is(owner, user) || text_is(owner, number)))
            continue;
        uint64_t first = strtoull(start, NULL, 10), count = strtoull(line, NULL, 10);
        if (take_whole(map, kind, first, count))
            return;
        take(&parts, kind, first, count);
    }
    *map = parts;
}

/* Root needs no grant. It keeps clear of the ids that accounts have, where there are others. */
static void take_for_root(struct idmap *map, const struct kind *kind)
{
    if (size_of(map) < IDMAP_COUNT && !take_whole(map, kind, ROOT_FIRST_ID, IDMAP_COUNT) &&
        !take_whole(map, kind, IDMAP_COUNT, EVERY_ID))
        take_whole(map, kind, 0, EVERY_ID);
}

static void make_last_nobody(struct idmap *map)
{
    struct id_range *last = &map->ranges[map->count - 1];
    if (last->count > 1) {
        last->count--;
        last[1] = (struct id_range){.outside = last->outside + last->count, .count = 1};
        map->count++;
    }
    map->ranges[map->count - 1].inside = NOBODY;
}

static void suggest(struct buf *command, const struct kind *kind, const char *option)
{
    struct idmap map;
    if (!take_whole(&map, kind, SUGGESTED_FIRST_ID, IDMAP_COUNT))
        take_whole(&map, kind, 0, EVERY_ID);
    for (const struct id_range *range = map.ranges; range < map.ranges + map.count; range++)
        buf_format(command, " %s %u-%u", option, (unsigned)range->outside,
                   (unsigned)(range->outside + range->count - 1));
}

static bool refuse(const struct kind *users, const struct kind *groups, struct error *err)
{
    struct idmap uids, gids;
    take_whole(&uids, users, 0, EVERY_ID);
    take_whole(&gids, groups, 0, EVERY_ID);
    uint64_t spare = MIN(size_of(&uids), size_of(&gids));
    if (spare < FEWEST_IDS)
        return error_set(err, ERROR_UNAVAILABLE,
                         "This container or user namespace has too few ids for the local provider: "
                         "%u besides root's and yours. Give it the ids 0 to 65535. With rootless "
                         "Podman or Docker, that takes a range in the host's /etc/subuid and "
                         "/etc/subgid.",
                         (unsigned)spare);
    AUTO_BUF struct buf options = {0};
    suggest(&options, users, "--add-subuids");
    suggest(&options, groups, "--add-subgids");
    return error_set(err, ERROR_UNAVAILABLE,
                     "The local provider needs %d subordinate ids, and /etc/subuid or /etc/subgid "
                     "gives you too few that exist here. With a range that is free there, run "
                     "`sudo usermod%s %s`.",
                     IDMAP_COUNT, options.data, user_name());
}

static bool find(struct idmap *map, const struct kind *kind)
{
    take_granted(map, kind);
    if (geteuid() == 0)
        take_for_root(map, kind);
    if (size_of(map) < FEWEST_IDS)
        return false;
    if (size_of(map) <= NOBODY)
        make_last_nobody(map);
    return true;
}

bool idmap_find(struct idmap *users, struct idmap *groups, struct error *err)
{
    const struct kind of_users = {"uid_map", "subuid", geteuid()};
    const struct kind of_groups = {"gid_map", "subgid", getegid()};
    return (find(users, &of_users) && find(groups, &of_groups)) ||
           refuse(&of_users, &of_groups, err);
}

unsigned idmap_outside(const struct idmap *map, unsigned inside)
{
    const struct id_range *range = map->ranges;
    while (inside >= range->inside + range->count)
        range++;
    return (unsigned)(range->outside + inside - range->inside);
}

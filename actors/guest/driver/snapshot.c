#include "actors/guest/driver/snapshot.h"

#include <limits.h>
#include <unistd.h>

#include "actors/guest/driver/snapshot_rules.h"
#include "actors/guest/protocol/home.h"
#include "actors/guest/system/link.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/writers.h"
#include "proto/app/declaration.h"
#include "proto/computer.h"
#include "proto/text.h"

#define DCONF_FOLDER ".config/dconf"

struct snapshot {
    struct tree_reader *reader;
    const struct words *asked; /* empty for the whole home */
    struct words top_names;
    json_t *left_out;
    int left_out_count;
};

static enum walk_step leave_out(struct snapshot *snapshot, const char *path, const char *reason)
{
    if (snapshot->left_out_count++ < LIMIT_LEFT_OUT)
        json_array_append_new(snapshot->left_out, JSON_OBJECT({"path", json_text(path)},
                                                              {"reason", json_text(reason)}));
    return WALK_SKIP;
}

/* A link in a bundle must be relative, and stay in the seed. NULL if it cannot. */
static char *relate_link(const struct walk_entry *entry)
{
    char given[PATH_MAX] = {0};
    (void)!readlink(entry->full, given, sizeof(given) - 1);
    bool into_home = text_starts(given, COMPUTER_HOME "/");
    AUTO_BUF struct buf target = {0};
    for (const char *at = entry->path; into_home && *at; at++)
        buf_add_text(&target, *at == '/' ? "../" : "");
    buf_add_text(&target, given + (into_home ? strlen(COMPUTER_HOME "/") : 0));
    return target.size > 0 && path_link_stays_inside(entry->path, target.data) ? buf_take(&target)
                                                                               : NULL;
}

enum wish {
    WISH_NONE,
    WISH_INSIDE, /* of what was asked for */
    WISH_NAMED,  /* asked for, or on the way there: no rule of names leaves it out */
};

static enum wish wish_for(const struct words *asked, const char *path)
{
    enum wish wish = asked->count == 0 ? WISH_INSIDE : WISH_NONE;
    for (size_t i = 0; i < asked->count; i++) {
        if (path_within(asked->items[i], path))
            return WISH_NAMED;
        wish = path_within(path, asked->items[i]) ? WISH_INSIDE : wish;
    }
    return wish;
}

static const char *reason_to_leave(const struct walk_entry *entry, enum wish wish)
{
    mode_t mode = entry->status.st_mode;
    const char *reason = wish == WISH_NAMED ? NULL : snapshot_rules_reason(entry);
    if (reason || S_ISLNK(mode))
        return reason;
    if (!S_ISREG(mode) && !S_ISDIR(mode))
        return S_ISSOCK(mode) ? "socket" : "pipe or device";
    return access(entry->full, S_ISDIR(mode) ? R_OK | X_OK : R_OK) < 0 ? "unreadable" : NULL;
}

static enum walk_step keep(void *arg, const struct walk_entry *entry, struct error *err)
{
    struct snapshot *snapshot = arg;
    enum wish wish = wish_for(snapshot->asked, entry->path);
    if (wish == WISH_NONE)
        return WALK_SKIP;
    const char *reason = reason_to_leave(entry, wish);
    if (reason)
        return leave_out(snapshot, entry->path, reason);
    struct listing_item item = listing_item_of(entry->path, &entry->status);
    AUTO_FREE char *target = item.kind == LISTING_LINK ? relate_link(entry) : NULL;
    if (item.kind == LISTING_LINK && !target)
        return leave_out(snapshot, entry->path, "link out of the home");
    if (!strchr(entry->path, '/'))
        words_add(&snapshot->top_names, entry->path);
    item.detail = target;
    bool added = target ? tree_reader_add_as(snapshot->reader, item, &entry->status, err)
                        : tree_reader_add(snapshot->reader, entry->path, &entry->status, err);
    return added ? WALK_ON : WALK_FAIL;
}

/* The home's own name for a path whose folders may be links. The caller frees it. */
static char *find_asked(const char *path, struct error *err)
{
    AUTO_FREE char *full = xformat(COMPUTER_HOME "/%s", path);
    if (!file_exists(AT_FDCWD, full))
        return error_null(err, ERROR_INVALID_ARGUMENT, "the home has no %s", path);
    char *slash = strrchr(full, '/');
    *slash = '\0';
    AUTO_FREE char *folder = realpath(full, NULL);
    AUTO_FREE char *real = xformat("%s/%s", folder ? folder : full, slash + 1);
    if (text_starts(real, COMPUTER_HOME "/"))
        return xstrdup(real + strlen(COMPUTER_HOME "/"));
    return error_null(err, ERROR_INVALID_ARGUMENT, "a link leads %s out of the home", path);
}

static bool list_asked(const json_t *given, struct words *paths, struct error *err)
{
    if (!home_check_paths(given, err))
        return false;
    for (size_t i = 0; i < json_array_size(given); i++) {
        AUTO_FREE char *path = find_asked(json_string_value(json_array_get(given, i)), err);
        if (!path)
            return false;
        AUTO_FREE char *full = xformat(COMPUTER_HOME "/%s", path);
        words_add(paths, path);
        if (writers_is_database(full)) {
            words_format(paths, "%s-wal", path);
            words_format(paths, "%s-journal", path);
        }
    }
    words_add(paths, DCONF_FOLDER);
    return true;
}

static bool is_covered(const struct words *paths, size_t index)
{
    for (size_t i = 0; i < paths->count; i++)
        if (i != index && path_within(paths->items[index], paths->items[i]) &&
            (i < index || !text_is(paths->items[i], paths->items[index])))
            return true;
    return false;
}

/* A name that no app.json can hold is saved all the same, but is not one of its `paths`. */
static bool can_be_declared(const char *path)
{
    return home_check_path(path, NULL) && !path_within(path, "~") &&
           text_matches(path, "^[^[:cntrl:]]*$");
}

static json_t *describe_paths(const struct words *paths)
{
    if (paths->count > LIMIT_DECLARATION_ITEMS)
        return JSON_ARRAY(json_string("."));
    json_t *list = json_array();
    for (size_t i = 0; i < paths->count; i++)
        if (!is_covered(paths, i) && can_be_declared(paths->items[i]))
            json_array_append_new(list, json_string(paths->items[i])); /* none unless UTF-8 */
    return list;
}

json_t *snapshot_list(const json_t *paths, struct tree_reader *reader, struct error *err)
{
    AUTO_WORDS struct words asked = {0};
    if (!link_present())
        return error_null(err, ERROR_UNSUPPORTED,
                          "this driver is not inside a computer of carrel's");
    if (json_array_size(paths) > 0 && !list_asked(paths, &asked, err))
        return NULL;
    if (asked.count > LIMIT_DECLARATION_ITEMS)
        return error_null(
            err, ERROR_INVALID_ARGUMENT,
            "a bundle has at most %d paths; name their folder, or \".\" for the whole home",
            LIMIT_DECLARATION_ITEMS);
    json_auto_t *left_out = json_array();
    struct snapshot snapshot = {.reader = reader, .asked = &asked, .left_out = left_out};
    /* Settings that are first changed after the save must go at a reset, too. */
    words_add(&snapshot.top_names, ".config", ".local");
    tree_reader_open(reader, COMPUTER_HOME);
    bool listed =
        tree_reader_add_top(reader, err) && walk_tree(COMPUTER_HOME, "", keep, &snapshot, err);
    json_t *restored = listed ? describe_paths(asked.count ? &asked : &snapshot.top_names) : NULL;
    words_free(&snapshot.top_names);
    if (!restored)
        return NULL;
    return JSON_OBJECT({"paths", restored}, {"left_out", json_incref(left_out)},
                       {"left_out_count", json_integer(snapshot.left_out_count)});
}

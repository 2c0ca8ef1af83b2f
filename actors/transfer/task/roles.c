#include "actors/transfer/task/roles.h"

#include <fnmatch.h>

#include "actors/runtime/files/changes.h"
#include "actors/runtime/files/writers.h"
#include "proto/app/task.h"
#include "proto/text.h"

enum role {
    ROLE_DOCUMENT,
    ROLE_STATE,
    ROLE_SHARED,
    ROLE_UNRELATED,
    ROLE_COUNT
};

static const char *const role_names[] = {"document", "application_state", "shared_desktop",
                                         "unrelated"};

#define SHARED_FILES                                                                               \
    "@(.cache/*|.dbus/*|.Xauthority|.xsession-errors*|.config/@(xfce4|gtk-[34].0|pulse)/*|"        \
    ".local/share/@(Trash/*|gvfs-metadata/*|recently-used.xbel*))"

bool roles_is_shared(const char *path)
{
    return fnmatch(SHARED_FILES, path, FNM_EXTMATCH) == 0;
}

/* A database that its maker names holds the user's work, wherever the app keeps it. */
static enum role role_of(const struct capture *capture, const char *home, const char *path)
{
    const json_t *named = json_object_get(capture->state, "state_paths");
    AUTO_FREE char *full = xformat("%s/%s", home, path);
    if (bundle_covers(named, path))
        return writers_is_database(full) || capture_showed(capture, NULL, path) ? ROLE_DOCUMENT
                                                                                : ROLE_STATE;
    if (roles_is_shared(path))
        return ROLE_SHARED;
    if (task_is_document(path) || (strchr(path + 1, '.') && capture_showed(capture, NULL, path)))
        return ROLE_DOCUMENT;
    bool may_be_state = *path == '.' && json_array_size(named) == 0;
    return may_be_state || text_is(path, TASK_SETTINGS_FILE) ? ROLE_STATE : ROLE_UNRELATED;
}

json_t *roles_list_changes(const struct capture *capture, const json_t *before, const json_t *after,
                           struct error *err)
{
    AUTO_FREE char *old = capture_home(capture, before), *new = capture_home(capture, after);
    AUTO_WORDS struct words paths = {0};
    if (!changes_list(old, new, &paths, err))
        return NULL;
    json_auto_t *roles = json_object();
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *file = changes_subject(paths.items[i]);
        json_object_set_new(roles, file,
                            json_integer(role_of(capture, new, file))); /* only UTF-8 */
    }
    json_t *changes = json_array(), *role;
    const char *file;
    for (int wanted = 0; wanted < ROLE_COUNT; wanted++)
        json_object_foreach (roles, file, role)
            if (json_integer_value(role) == wanted)
                json_array_append_new(changes,
                                      JSON_OBJECT({"file", json_string(file)},
                                                  {"role", json_string(role_names[wanted])}));
    return changes;
}

bool roles_is_the_apps(const json_t *change)
{
    const char *role = json_get_text(change, "role", "");
    return text_is(role, role_names[ROLE_DOCUMENT]) || text_is(role, role_names[ROLE_STATE]);
}

#include "tools/carrelctl/roster.h"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/shelf.h"
#include "proto/calls.h"
#include "proto/text.h"
#include "tools/carrelctl/processes.h"

static struct running_computer *computers;
static struct words shelves;
static bool surveyed;

static struct running_computer *computer_at(const char *folder)
{
    struct running_computer *computer = computers;
    while (computer && !text_is(folder, computer->folder))
        computer = computer->next;
    return computer;
}

static bool is_live_computer(const char *folder)
{
    struct stat status;
    AUTO_FREE char *control = xformat("%s/" CONTROL_SOCKET, folder);
    return folder[0] == '/' && lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & 077) &&
           file_exists(AT_FDCWD, control) && !places_abandoned(folder);
}

static void add_computer(const char *folder)
{
    if (computer_at(folder) || !is_live_computer(folder))
        return;
    struct running_computer *computer = xalloc(sizeof(*computer));
    *computer = (struct running_computer){.next = computers, .folder = xstrdup(folder)};
    computer->id = strrchr(computer->folder, '/') + 1;
    computers = computer;
}

static void add_shelf(const char *folder)
{
    if (text_matches(folder, "^/.*/shelf-[0-9a-f]+$") && !words_contain(&shelves, folder) &&
        !places_abandoned(folder))
        words_add(&shelves, folder);
}

/* They run as `carrel-actor FOLDER LINK`, `carrel-helper up FOLDER` and `carrel-helper guard
 * SHELF`.
 */
static void note_process(const struct process *process, bool may_add)
{
    bool is_actor = text_is(process->name, "carrel-actor");
    if ((!is_actor && !text_is(process->name, "carrel-helper")) || !processes_is_ours(process))
        return;
    AUTO_WORDS struct words arguments = {0};
    processes_arguments(process, &arguments);
    if (arguments.count != 3)
        return;
    const char *folder = arguments.items[is_actor ? 1 : 2];
    if (may_add) {
        add_computer(folder);
        add_shelf(folder);
    }
    struct running_computer *computer = computer_at(folder);
    const struct process *parent = processes_find(process->parent);
    if (!computer || !parent ||
        text_is(parent->name, process->name)) /* a fork that is yet to exec */
        return;
    *(is_actor ? &computer->actor_pid : &computer->helper_pid) = process->pid;
    if (is_actor)
        computer->server_pid = parent->pid;
}

static bool survey(struct error *err)
{
    AUTO_FREE char *run = places_run(err);
    AUTO_WORDS struct words names = {0};
    if (!run || !file_list(AT_FDCWD, run, &names, err))
        return false;
    for (size_t i = names.count; i-- > 0;) {
        AUTO_FREE char *folder = xformat("%s/%s", run, names.items[i]);
        add_computer(folder);
        add_shelf(folder);
    }
    const struct process_list *all = processes_all();
    for (size_t i = 0; i < all->count; i++)
        note_process(&all->items[i], !setting_text(CARREL_RUN_DIR));
    return true;
}

bool roster_list(const struct running_computer **first, struct error *err)
{
    surveyed = surveyed || survey(err);
    *first = computers;
    return surveyed;
}

const struct running_computer *roster_find(const char *short_id, struct error *err)
{
    const struct running_computer *first, *found = NULL;
    if (!roster_list(&first, err))
        return NULL;
    AUTO_WORDS struct words ids = {0};
    for (const struct running_computer *computer = first; computer && *short_id;
         computer = computer->next) {
        if (strncasecmp(computer->id, short_id, strlen(short_id)) == 0) {
            found = computer;
            words_add(&ids, computer->id);
        }
    }
    if (ids.count == 1)
        return found;
    AUTO_FREE char *candidates = words_join(words_list(&ids), ", ");
    if (found)
        error_fill(err, ERROR_INVALID_REQUEST, "\"%s\" fits several computers: %s.", short_id,
                   candidates);
    else
        error_fill(err, ERROR_TARGET_UNAVAILABLE,
                   "No computer's id starts with \"%s\". `carrelctl status` lists them.", short_id);
    return NULL;
}

bool roster_is_live(const struct running_computer *computer)
{
    return is_live_computer(computer->folder);
}

json_t *roster_snapshots(void)
{
    json_t *all = json_array();
    for (size_t i = 0; i < shelves.count; i++) {
        json_auto_t *rows = shelf_list_snapshots(shelves.items[i]);
        json_array_extend(all, rows);
    }
    return all;
}

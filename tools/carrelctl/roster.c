#include "tools/carrelctl/roster.h"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/runtime/file.h"
#include "actors/runtime/places.h"
#include "actors/runtime/wire.h"
#include "proto/text.h"
#include "tools/carrelctl/processes.h"

static struct seat *seats;
static bool surveyed;

static struct seat *seat_at(const char *folder)
{
    struct seat *seat = seats;
    while (seat && !text_is(folder, seat->folder))
        seat = seat->next;
    return seat;
}

static bool is_live_computer(const char *folder)
{
    struct stat status;
    AUTO_FREE char *control = xformat("%s/" WIRE_CONTROL_SOCKET, folder);
    return folder[0] == '/' && lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & 077) &&
           file_exists(AT_FDCWD, control) && !places_abandoned(folder);
}

static void add_seat(const char *folder)
{
    if (seat_at(folder) || !is_live_computer(folder))
        return;
    struct seat *seat = xalloc(sizeof(*seat));
    *seat = (struct seat){.next = seats, .folder = xstrdup(folder)};
    seat->id = strrchr(seat->folder, '/') + 1;
    seats = seat;
}

/* They run as `carrel-actor FOLDER LINK` and `carrel-helper up FOLDER`. */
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
    if (may_add)
        add_seat(folder);
    struct seat *seat = seat_at(folder);
    const struct process *parent = processes_find(process->parent);
    if (!seat || !parent || text_is(parent->name, process->name)) /* a fork that is yet to exec */
        return;
    *(is_actor ? &seat->actor_pid : &seat->helper_pid) = process->pid;
    if (is_actor)
        seat->server_pid = parent->pid;
}

static bool survey(struct error *err)
{
    AUTO_FREE char *run = places_run(err);
    AUTO_WORDS struct words names = {0};
    if (!run || !file_list(AT_FDCWD, run, &names, err))
        return false;
    for (size_t i = names.count; i-- > 0;) {
        AUTO_FREE char *folder = xformat("%s/%s", run, names.items[i]);
        add_seat(folder);
    }
    const struct process_list *all = processes_all();
    for (size_t i = 0; i < all->count; i++)
        note_process(&all->items[i], !setting_text("CARREL_RUN_DIR"));
    return true;
}

bool roster_list(const struct seat **first, struct error *err)
{
    surveyed = surveyed || survey(err);
    *first = seats;
    return surveyed;
}

const struct seat *roster_find(const char *short_id, struct error *err)
{
    const struct seat *first, *found = NULL;
    if (!roster_list(&first, err))
        return NULL;
    AUTO_WORDS struct words ids = {0};
    for (const struct seat *seat = first; seat && *short_id; seat = seat->next) {
        if (strncasecmp(seat->id, short_id, strlen(short_id)) == 0) {
            found = seat;
            words_add(&ids, seat->id);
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

bool roster_is_live(const struct seat *seat)
{
    return is_live_computer(seat->folder);
}

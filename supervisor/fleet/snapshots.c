#include "supervisor/fleet/snapshots.h"

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/shelf.h"
#include "actors/runtime/loop/offload.h"
#include "actors/runtime/process/child.h"
#include "proto/calls.h"
#include "proto/text.h"

#define NAME_DIGITS 12

struct shelf {
    struct shelf *next;
    char *path;
    int lock; /* -1 until it is made */
};

struct chore {
    struct call *call;
    const struct shelf *shelf;
    json_t *result;
    bool failed;
};

static struct shelf *shelves;
static size_t chores_under_way;
static loop_fn *on_ended;

const char *snapshots_shelf(struct owner *owner)
{
    AUTO_FREE char *run = owner->shelf ? NULL : places_run(NULL);
    if (run) {
        char digits[NAME_DIGITS + 1];
        text_random_hex(digits, NAME_DIGITS);
        owner->shelf = xalloc(sizeof(struct shelf));
        *owner->shelf = (struct shelf){shelves, xformat("%s/shelf-%s", run, digits), -1};
        shelves = owner->shelf;
    }
    return owner->shelf ? owner->shelf->path : NULL;
}

static bool has_shelf(const struct owner *owner)
{
    return owner->shelf && owner->shelf->lock >= 0;
}

/* Its guard removes it if we are killed. */
bool snapshots_make_shelf(struct owner *owner, struct error *err)
{
    const char *path = snapshots_shelf(owner);
    if (has_shelf(owner))
        return true;
    if (!path)
        return error_set(err, ERROR_FAILED, "the run folder cannot be used");
    if ((owner->shelf->lock = places_own(path, err)) < 0)
        return false;
    AUTO_FREE char *helper = places_program("carrel-helper");
    child_spawn(&(struct child_spec){.argv = (const char *[]){helper, "guard", path, NULL},
                                     .new_session = true},
                NULL);
    return true;
}

static void remove_shelves(UNUSED void *arg)
{
    for (struct shelf *shelf = shelves; shelf; shelf = shelf->next) {
        if (shelf->lock >= 0)
            places_remove(shelf->path, NULL);
        fd_close(&shelf->lock);
    }
}

static void end_if_due(void)
{
    if (!on_ended || chores_under_way > 0)
        return;
    const struct shelf *made = shelves;
    while (made && made->lock < 0)
        made = made->next;
    if (!made) {
        on_ended(NULL);
        return;
    }
    chores_under_way++; /* for good */
    offload(remove_shelves, on_ended, NULL);
}

void snapshots_end(loop_fn *fn)
{
    on_ended = fn;
    end_if_due();
}

static void answer(struct call *call, json_t *result, bool failed)
{
    if (!failed) {
        call_succeed(call, result);
        return;
    }
    json_decref(result);
    call_fail(call, NULL, ERROR_INVALID_REQUEST, NO_SNAPSHOT_TEXT);
}

static void on_done(void *arg)
{
    AUTO_FREE struct chore *chore = arg;
    answer(chore->call, chore->result, chore->failed);
    chores_under_way--;
    end_if_due();
}

static void begin(loop_fn *work, struct call *call, json_t *result)
{
    struct chore *chore = xalloc(sizeof(*chore));
    *chore = (struct chore){call, call->owner->shelf, result};
    chores_under_way++;
    offload(work, on_done, chore);
}

static void list(void *arg)
{
    struct chore *chore = arg;
    JSON_PUT(chore->result, {"snapshots", shelf_list_snapshots(chore->shelf->path)});
}

void snapshots_list(struct call *call, json_t *result)
{
    if (!on_ended && has_shelf(call->owner))
        begin(list, call, result);
    else
        call_succeed(call, JSON_PUT(result, {"snapshots", json_array()}));
}

static void drop(void *arg)
{
    struct chore *chore = arg;
    chore->failed =
        !shelf_drop(chore->shelf->path, json_get_text(chore->result, "snapshot_id", ""));
}

void snapshots_close(struct call *call, const char *id)
{
    if (!on_ended && has_shelf(call->owner))
        begin(drop, call, JSON_OBJECT({"snapshot_id", json_text(id)}));
    else
        answer(call, NULL, true);
}

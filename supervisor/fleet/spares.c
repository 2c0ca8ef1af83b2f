#include "supervisor/fleet/spares.h"

#include "proto/text.h"
#include "supervisor/fleet/lease.h"
#include "supervisor/fleet/lifecycle.h"
#include "supervisor/fleet/pending.h"
#include "supervisor/fleet/router.h"

#define LIMIT_SPARES 4
#define LIMIT_SPARE_WAIT_MS 600000

/* Those that do not shape the computer are left out. */
static json_t *read_shaping_arguments(const struct call *start)
{
    json_t *arguments = json_parse(start->arguments.data, start->arguments.size);
    json_object_del(arguments, "record");
    json_object_del(arguments, "lease_s");
    return arguments;
}

static bool waits(const struct computer *computer)
{
    return computer->spare_for && computer->state == COMPUTER_STARTING;
}

static struct computer *find(const struct owner *owner, const json_t *arguments)
{
    struct computer *computer = router_first();
    while (computer && !(waits(computer) && computer->owner == owner &&
                         json_equal(computer->spare_for, arguments)))
        computer = TAILQ_NEXT(computer, link);
    return computer;
}

static void close_spare(void *computer)
{
    lifecycle_advance(computer, EVENT_CLOSE);
}

static void make_room(const struct owner *owner)
{
    struct computer *oldest = NULL;
    int count = 0;
    for (struct computer *computer = router_first(); computer;
         computer = TAILQ_NEXT(computer, link))
        if (waits(computer) && computer->owner == owner && count++ == 0)
            oldest = computer;
    if (count >= LIMIT_SPARES)
        close_spare(oldest);
}

void spares_follow(const struct computer *computer, const struct call *start)
{
    if (!json_get_int(computer->facts, "spares", 0) || !start->sink.answer)
        return;
    json_auto_t *arguments = read_shaping_arguments(start);
    if (find(computer->owner, arguments))
        return;
    make_room(computer->owner);
    struct call *ahead = call_new(computer->owner, start->op, arguments);
    ahead->sink.style = start->sink.style;
    ahead->ahead = true;
    struct computer *spare = router_start(ahead);
    if (!spare)
        return;
    spare->spare_for = json_incref(arguments);
    timer_start(&spare->wait,
                MIN(computer->lease_ms ? computer->lease_ms : INT64_MAX, LIMIT_SPARE_WAIT_MS),
                close_spare, spare);
}

bool spares_claim(struct call *start)
{
    json_auto_t *arguments = read_shaping_arguments(start);
    struct computer *spare = find(start->owner, arguments);
    if (!spare)
        return false;
    timer_stop(&spare->wait);
    json_decref(TAKE(spare->spare_for));
    spare->started_ms = loop_now_ms();
    start->on_spare = true;
    lease_grant(spare, start);
    pending_add(spare, start);
    return true;
}

void spares_give_up(struct computer *spare, struct call *start)
{
    spare->spare_for = json_object();
    start->on_spare = false;
    router_start(start);
}

void spares_drop(const struct owner *owner, const char *snapshot_id)
{
    for (struct computer *computer = router_first(); computer;
         computer = TAILQ_NEXT(computer, link))
        if (waits(computer) && computer->owner == owner &&
            text_is(
                json_get_text(json_object_get(computer->spare_for, "source"), "snapshot_id", NULL),
                snapshot_id))
            close_spare(computer);
}

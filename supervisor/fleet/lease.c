#include "supervisor/fleet/lease.h"

#include "actors/runtime/loop/log.h"
#include "supervisor/fleet/lifecycle.h"
#include "supervisor/fleet/tally.h"

void lease_grant(struct computer *computer, const struct call *start)
{
    json_auto_t *arguments = json_parse(start->arguments.data, start->arguments.size);
    int64_t default_s = owner_is_remote(computer->owner) && !start->ahead ? DEFAULT_LEASE_S : 0;
    computer->lease_ms = json_get_int(arguments, "lease_s", default_s) * 1000;
}

static void on_lease_over(void *arg)
{
    struct computer *computer = arg;
    lease_renew(computer); /* a close that fails is tried again */
    if (computer->state == COMPUTER_ENDED) {
        free(TAKE(computer->cause)); /* it was lost, and nobody has come to be told */
        computer->on_rest(computer);
    } else if (computer->state == COMPUTER_UNCONFIRMED) {
        lifecycle_advance(computer, EVENT_CLOSE);
    } else if (computer->state == COMPUTER_READY &&
               computer->call_count == computer->operator_call_count) {
        log_line("%s: closing it, since its lease of %lld s has run out", computer->id,
                 (long long)computer->lease_ms / 1000);
        tally.leases_expired++;
        lifecycle_advance(computer, EVENT_CLOSE);
    }
}

void lease_renew(struct computer *computer)
{
    if (computer->lease_ms > 0)
        timer_start(&computer->lease, computer->lease_ms, on_lease_over, computer);
}

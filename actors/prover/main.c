/* carrel-prover: does what needs computers of its own. It is a client of a server that it starts,
 * and has no power that an agent lacks. actors/runtime/process/errand.h says how it is run. */
#include "actors/prover/client.h"
#include "actors/prover/orders.h"
#include "actors/runtime/process/errand.h"
#include "proto/text.h"

static const struct {
    const char *name;
    order_fn *serve;
} orders[] = {{"prove", serve_prove},
              {"replay", serve_replay},
              {"commands", serve_commands},
              {"readers", serve_readers}};

static void on_signal(UNUSED int number)
{
    client_cancelled = true;
}

int main(void)
{
    struct error err = {.text = "carrel-prover needs an order on stdin; carrel runs it"};
    json_auto_t *order = errand_take_order(), *answer = NULL;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, on_signal);
    signal(SIGINT, on_signal);
    signal(SIGHUP, on_signal);
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (text_is(json_get_text(order, "op", NULL), orders[i].name) && client_open(&err))
            answer = orders[i].serve(order, &err);
    client_close();
    if (client_cancelled) /* whatever failed since was no fault of a task's */
        error_fill(&err, ERROR_CANCELLED, "It was cancelled");
    return errand_answer(client_cancelled ? NULL : answer, &err);
}

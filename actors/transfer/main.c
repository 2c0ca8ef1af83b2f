/* carrel-transfer: one piece of work on a computer's files, such as a copy, a save or a grade, in a
 * process of its own, so that neither its blocking nor what a computer sends can harm the actor.
 *
 * stdin:  {"op", "folder", "socket" or "base_url", "control_token", "arguments": the tool's}
 * stdout: one line, the result (exit status 0) or {"error", "code"} (1)
 * SIGTERM cancels it, and nothing partial is left. The op "tidy" only clears up after another. */
#include "actors/runtime/process/errand.h"
#include "actors/transfer/copy.h"
#include "actors/transfer/host.h"
#include "actors/transfer/keep.h"
#include "actors/transfer/remote.h"
#include "actors/transfer/save.h"
#include "actors/transfer/task/operations.h"
#include "proto/text.h"

static bool tidy(UNUSED const json_t *order, UNUSED json_t *result, UNUSED struct error *err)
{
    remote_discard();
    return true;
}

static const struct {
    const char *name;
    bool (*run)(const json_t *order, json_t *result, struct error *err);
} operations[] = {{"copy", copy_run},
                  {"save", save_run},
                  {"keep", keep_run},
                  {"tidy", tidy},
                  {"checkpoint", checkpoint_run},
                  {"draft", draft_run},
                  {"export", export_run},
                  {"grade", grade_run},
                  {"set_up", set_up_run},
                  {"witness", witness_run}};

static void on_signal(UNUSED int number)
{
    remote_cancelled = true;
}

static bool run(json_t *result, struct error *err)
{
    json_auto_t *order = errand_take_order();
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (!text_is(json_get_text(order, "op", NULL), operations[i].name))
            continue;
        if (!host_open(json_get_text(order, "folder", ""), err))
            return false;
        signal(SIGTERM, on_signal);
        signal(SIGINT, on_signal);
        signal(SIGHUP, on_signal);
        remote_open(order);
        bool done = operations[i].run(order, result, err);
        if (!done)
            remote_discard();
        remote_close();
        host_close();
        return done;
    }
    return error_set(err, ERROR_FAILED, "carrel-transfer needs an order on stdin; carrel runs it");
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct error err = {0};
    json_auto_t *result = json_object();
    return errand_answer(run(result, &err) ? result : NULL, &err);
}

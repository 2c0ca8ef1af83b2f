/* act and batch as a policy is offered them. They are made from the whole ones on first use, so
 * that the listing, the check and the errors all lack the same actions. */
#include "proto/ops/act.h"

/* With these it could undo or skip its episode, or have a secret. */
static const char *const withheld[] = {"reset", "launch", "type_secret"};

static const struct field common[] = {
    {"computer_id", FIELD_TEXT, "May be left out."},
    {OP_REQUEST_KEY},
    {0},
};

static const struct variant *list_actions(void)
{
    size_t count = 0;
    while (actions[count].name)
        count++;
    struct variant *offered =
        memcpy(xalloc((count + 1) * sizeof(*offered)), actions, count * sizeof(*offered));
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < COUNT_OF(withheld); j++)
            offered[i].driver_only |= strcmp(offered[i].name, withheld[j]) == 0;
    return offered;
}

const struct op *op_as_offered(const struct op *op, enum caller caller)
{
    static struct op act, batch;
    static struct field steps[2], step;
    if (caller != CALLER_POLICY)
        return op;
    if (!act.name) {
        act = op_act;
        batch = op_batch;
        steps[0] = *field_named(batch.arguments.members, "steps");
        step = *steps[0].item;
        steps[0].item = &step;
        batch.arguments.members = steps;
        act.arguments.variants = step.variants = list_actions();
        act.arguments.common = batch.arguments.common = common;
    }
    return op == &op_batch ? &batch : &act;
}

/* The operations that carrel serves: its tools, and the calls that only operators have. Each has
 * one descriptor, which the supervisor, the actor, the driver, carrelctl and the manual all read.
 *
 * To add one, describe it in a file of this folder, name it in EACH_OP, and write its handler. */
#pragma once

#include "proto/schema/schema.h"

/* In the order of tools/list. The handler of op_NAME is the actor's serve_NAME(), or the
 * supervisor's supervise_NAME(). */
/* clang-format off */
#define EACH_OP(BY_ACTOR, BY_SUPERVISOR) \
    BY_ACTOR(start) BY_ACTOR(act) BY_ACTOR(batch) BY_ACTOR(inspect) BY_ACTOR(run) BY_ACTOR(copy) \
    BY_ACTOR(save) BY_ACTOR(snapshot) \
    BY_ACTOR(capture) BY_ACTOR(mark) BY_ACTOR(stop) BY_ACTOR(export) BY_ACTOR(grade) BY_ACTOR(consent) \
    BY_SUPERVISOR(prove) BY_SUPERVISOR(list) BY_ACTOR(close) \
    BY_SUPERVISOR(status) BY_SUPERVISOR(restart) \
    BY_ACTOR(readiness) BY_ACTOR(look) BY_ACTOR(log) BY_ACTOR(tail) BY_ACTOR(record) \
    BY_ACTOR(release)
/* clang-format on */
#define OP_SKIP(name)

enum scope {
    SCOPE_FLEET,        /* about all of its caller's computers */
    SCOPE_NEW_COMPUTER, /* makes one, which ends if the call fails or is cancelled */
    SCOPE_QUEUED,       /* waits its turn on a computer */
    SCOPE_BESIDE_QUEUE, /* is served at once */
    SCOPE_ENDING,       /* cuts off the computer's other calls, and is answered when it has gone */
};

enum caller {
    CALLER_AGENT = 1,
    CALLER_DRIVING_AGENT = 2, /* one that is offered only what drives a desktop */
    CALLER_OPERATOR = 4,
    CALLER_ANY = 7,
};

/* What only some drivers can do. */
enum ability {
    ABILITY_SETTLE = 1,
    ABILITY_INSPECTION = 2,
    ABILITY_FILES = 4,
    ABILITY_OUTPUT = 8,
    ABILITY_KEYS = 16,
    ABILITY_GESTURES = 32,
    ABILITY_VIEWS = 64,
    ABILITY_DESKTOP = 128,
    ABILITY_PROCESSES = 256,
    ABILITY_TASKS = 512,
    ABILITY_ALL = 1023,
};

struct op {
    const char *name, *title, *description;
    struct field arguments;
    const struct field *result; /* its members, beside computer_id and action_index */
    enum scope scope;
    enum caller callers;
    enum ability needs;
    bool read_only;
    bool repeatable;    /* a new actor may begin it again */
    bool fills_shelf;   /* it needs its owner's shelf of snapshots to be there */
    bool drivers_codes; /* a refusal of its arguments has the code that a driver would give */
    bool logs_excess;   /* a call with too large an argument is refused in its turn, and logged */
    const char *logged_as, *route; /* the action and tool of its entry in the log; may be NULL */
};

#define OP_DECLARE(name) extern const struct op op_##name;
EACH_OP(OP_DECLARE, OP_DECLARE)

/* Ends in NULL. */
extern const struct op *const ops[];

/* NULL if those callers have none of that name. */
const struct op *op_find(const char *name, enum caller callers);

/* Gives the arguments, which may be NULL, in their strict form. Or gives NULL, and the details of
 * the refusal as a new object. */
json_t *op_check(const struct op *op, const json_t *arguments, json_t **details, struct error *err);

/* What its model is told: the description, and what each variant does. The caller frees it. */
char *op_explain(const struct op *op);

/* "settle", "inspection" and so on. Of several, the first. */
const char *ability_name(enum ability ability);

/* Its scope, its callers, and what follows them. */
#define SERVED(...) .scope = __VA_ARGS__

/* The arguments of an operation on one computer. */
extern const struct field op_computer_id[];
#define ON_COMPUTER(...) .arguments = {.type = FIELD_OBJECT, .common = op_computer_id, __VA_ARGS__}

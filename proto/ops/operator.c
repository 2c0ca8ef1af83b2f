/* What an operator may ask of a computer, beyond the agent's tools. */
#include "proto/ops/act.h"

#define LIMIT_HELD_MS 30000

#define AT_ONCE SERVED(SCOPE_BESIDE_QUEUE, CALLER_OPERATOR)
#define WAIT "wait_ms", FIELD_INT, BETWEEN(0, LIMIT_HELD_MS)
#define FROM "from", FIELD_INT, AT_LEAST(0)

const struct op op_status = {"status", ON_COMPUTER(), AT_ONCE};
const struct op op_restart = {"restart", ON_COMPUTER(), AT_ONCE};
const struct op op_readiness = {"readiness", ON_COMPUTER(), AT_ONCE};
const struct op op_log = {"log", ON_COMPUTER(MEMBERS({FROM}, {WAIT})), AT_ONCE};

const struct op op_look = {
    "look",
    ON_COMPUTER(MEMBERS({"format", IMAGE_FORMAT}, {"quality", IMAGE_QUALITY(LIMIT_JPEG_QUALITY)},
                        {"after", FIELD_INT}, {WAIT})),
    AT_ONCE};

const struct op op_tail = {"tail", ON_COMPUTER(MEMBERS({"program", FIELD_TEXT}, {FROM})), AT_ONCE,
                           .needs = ABILITY_OUTPUT};

const struct op op_record = {"record", ON_COMPUTER(MEMBERS({"on", FIELD_BOOL, .required = true})),
                             SERVED(SCOPE_QUEUED, CALLER_OPERATOR)};

const struct op op_release = {"release", ON_COMPUTER(), SERVED(SCOPE_QUEUED, CALLER_OPERATOR)};

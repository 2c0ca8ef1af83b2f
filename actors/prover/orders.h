/* What the prover does. Each gives its answer as a new object, or NULL. */
#pragma once

#include "proto/json.h"

typedef json_t *order_fn(const json_t *order, struct error *err);

order_fn
    serve_prove; /* {bundle, runs, task or the helper's tasks}: the result of prove_build_task */
order_fn serve_replay;   /* {bundle, opening, stages: [{steps, files, quiet_ms, home}]} */
order_fn serve_commands; /* {bundle, commands: {ID: argv}}: the judge's `commands` */
order_fn serve_readers;  /* {bundle, readers, home}: the judge's `readers` */

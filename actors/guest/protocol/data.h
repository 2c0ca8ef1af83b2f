/* The data plane, as the driver and the apps' servers share it: JSON-RPC calls that carry files of
 * the home. */
#pragma once

#include "actors/runtime/http/http_server.h"
#include "proto/limits.h"

#define LIMIT_BODY_BYTES (64 * MIB)
#define LIMIT_DATA_GET_BYTES (128 * MIB)

enum data_method {
    DATA_ADD,
    DATA_GET,
    DATA_RESET,
    DATA_METHOD_COUNT
};

/* A call that awaits its answer, which frees it. */
struct data_call {
    struct exchange *exchange;
    enum data_method method;
    json_t *id, *params;
};

/* The names of the first `count` methods, as a new array. */
json_t *data_operations(size_t count);

/* Reads a call of one of the first `count` methods, with well-formed parts and no grant. Otherwise
 * it answers the exchange and gives NULL. */
struct data_call *data_accept(struct exchange *exchange, size_t count);

/* Answers {}. */
void data_succeed(struct data_call *call);

/* ERROR_INVALID_PARAMS is a fault of the request; any other code is a failure of the method. */
void data_fail(struct data_call *call, const struct error *err);

/* Adds the places of the parts of a data/add. */
void data_list_places(const struct data_call *call, struct words *places);

/* Writes the parts of a data/add, each in one step, and never outside the home. */
bool data_write_parts(const struct data_call *call, struct error *err);

/* Answers a data/get with the regular files under `paths`, but not those under `left_out`. */
void data_send_files(struct data_call *call, const struct words *paths,
                     const struct words *left_out);

/* Adds the declarations of the data plane to this process's card. */
void data_announce(void);

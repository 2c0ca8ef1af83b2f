/* The connection to the driver: the computer protocol, from the client's side, for every provider
 * alike. All that comes back is bounded, and has the control token redacted. */
#pragma once

#include "proto/computer.h"
#include "proto/json.h"

#define LIMIT_DRIVER_CALL_MS 120000
#define HTTP_NOT_FOUND 404

/* Takes the helper's line. False if that names no driver. */
bool connection_open(const json_t *address);
bool connection_is_open(void);

/* Reads the card and begins the MCP session, unless that has been done. It waits. */
bool connection_greet(int64_t timeout_ms, struct error *err);

/* Ends the MCP session, if the driver keeps one. It waits, briefly. */
void connection_close(void);

/* Replaces the control token, and any secret, in every string of the value. */
void connection_redact(json_t *value);

/* Calls an MCP tool, or else a route. All is borrowed. */
struct request_spec {
    const char *tool;
    const char *path;
    json_t *body;       /* the tool's arguments, or what is posted; NULL for a GET */
    int64_t timeout_ms; /* 0 for LIMIT_DRIVER_CALL_MS */
    size_t limit;       /* 0 for a default, which suits any image and any command's output */
    bool has_image;     /* a route's answer has base64 as "data", which goes to `images` */
    bool raw; /* a route's answer goes whole and unredacted to `images`, and the body is empty */
};

struct response {
    json_t *body; /* the tool's result, or the route's object; NULL on failure */
    struct buf images;
    struct error err;
    int status; /* of HTTP; 0 where no answer came */
    bool sent;  /* the driver may have got the request */
};

#define AUTO_RESPONSE __attribute__((cleanup(response_free)))
void response_free(struct response *response);

/* Waits for the response, and gives whether it has a body. An interruption hangs up. */
bool connection_ask(const struct request_spec *spec, struct response *response);

/* The same with no arguments, for a call whose answer does not matter. */
void connection_tell(struct request_spec spec);

/* Sends without waiting. `done` is called once, later, unless the request is cancelled, and may
 * take the response's members. */
struct request;
typedef void request_done_fn(void *arg, struct response *response);
struct request *connection_send(const struct request_spec *spec, request_done_fn *done, void *arg);
void connection_cancel(struct request *request);

/* What differs between carrel's own driver and agentenv's, which has the bare protocol. */
#pragma once

#include "actors/computer/driver/connection.h"
#include "actors/computer/reply.h"

#define READY_STATUS_PATH "/agentenv/ext/computer-ready/status"

struct driver {
    enum ability abilities;

    /* These wait, as await.h describes. The first may be held for up to that long. */
    bool (*ask_readiness)(int64_t hold_ms, struct response *response);
    bool (*launch)(json_t *arguments, struct response *response, struct reply *reply);
    void (*release_input)(int64_t timeout_ms);
    void (*drop_clipboard)(void);       /* the text that set_clipboard left; may be NULL */
    int64_t (*weigh_jpeg)(int quality); /* about the screen's, in bytes, or 0; may be NULL */

    /* Where an operator's look makes a frame, points must name the frame that they mean. The first
     * changes an action's arguments so, and the second is told of the agent's frames. Either may be
     * NULL. */
    void (*pin_frame)(const struct variant *action, json_t *arguments);
    void (*note_frame)(const char *frame_id);

    /* The request for an operator's look, whose arguments it may change. From a response with a
     * body, the second puts the image in the reply, and leaves the result's members as the body. */
    struct request_spec (*plan_look)(json_t *arguments);
    void (*read_look)(struct response *response, struct reply *reply);
};

extern const struct driver own_driver, agentenv_driver;

/* This computer's. It is taken to be our own until its card has been read. */
extern const struct driver *driver;

/* The actor's link to the supervisor, and the status that it reports there. */
#pragma once

#include "proto/msg.h"

/* Gets each message but a ping. False, with the reason, ends the actor, as any bad message does:
 * the supervisor then starts another. */
typedef bool uplink_fn(struct msg *msg, struct error *err);

bool uplink_open(const char *link, uplink_fn *fn, struct error *err);
bool uplink_supervisor_is_gone(void);

/* From now on, what is sent is dropped. */
void uplink_close(void);

/* As mailbox_post() and mailbox_tell(). */
bool uplink_post(struct msg *msg, struct error *err);
void uplink_tell(enum msg_type type, json_t *body);

/* Sets a member of the status, taking the value's reference. The supervisor asks for the status
 * each second while it waits for a call; uplink_report() sends it now. */
void uplink_set(const char *name, json_t *value);
void uplink_report(void);

/* What progress notifications show. A new phase clears the line. */
void uplink_set_phase(const char *phase);
void uplink_set_line(const char *line);

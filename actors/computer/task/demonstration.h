/* What is done to a computer: when input last came, and during a capture each step, in a form that
 * can be played again. */
#pragma once

#include "proto/schema/schema.h"

/* Call it just before the action. Gives a new object, or NULL if there is nothing to keep. It
 * waits. */
json_t *demonstration_prepare(const struct variant *action, const json_t *step);

/* `result` is NULL if the action failed. `pauses` says that its caller looks before the next. */
void demonstration_note(const struct variant *action, json_t *prepared, const json_t *result,
                        bool pauses);

void demonstration_note_other(const char *what);

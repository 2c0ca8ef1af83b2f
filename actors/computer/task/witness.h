/* The witness: four grades of one task on one recorded computer, which show that its checks tell
 * the seed and a near miss from the edit. These wait. */
#pragma once

#include "actors/computer/reply.h"

enum witness_admission {
    WITNESS_REFUSED, /* as the reply's error says */
    WITNESS_NONE,    /* the call names no stage */
    WITNESS_ADMITTED,
    WITNESS_ENDED, /* by this very stage */
};

enum witness_admission witness_admit(const json_t *task, const json_t *arguments,
                                     struct reply *reply);

/* Files the grade that the reply has as the admitted stage. */
bool witness_file(const json_t *task, const json_t *arguments, struct reply *reply);

/* Answers as the last stage did, and writes the record if that had failed. */
bool witness_repeat(struct reply *reply);

#include "actors/computer/recorder.h"

#include "actors/computer/serve.h"

bool recorder_start(struct error *err)
{
    return error_set(err, ERROR_UNAVAILABLE, "This build cannot record.");
}

void recorder_resume(void)
{
}

void recorder_finish(UNUSED json_t *result)
{
}

bool serve_record(UNUSED json_t *arguments, struct reply *reply)
{
    return recorder_start(&reply->err);
}

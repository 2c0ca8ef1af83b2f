#include "supervisor/front/http/archiver.h"

#include <signal.h>

#include "actors/runtime/files/places.h"
#include "proto/text.h"

struct job *archiver_start(const char *verb, int archive_fd, int folder_fd, job_done_fn *done,
                           void *arg, struct error *err)
{
    AUTO_FREE char *program = places_program("carrel-archive");
    const struct job_spec spec = {.child = {.argv = (const char *[]){program, verb, NULL},
                                            .fds = {-1, -1, -1, archive_fd, folder_fd},
                                            .fd_count = 5,
                                            .death_signal = SIGKILL}};
    return job_start(&spec, done, arg, err);
}

/* The router reaps every child, so the exit status may be lost. */
bool archiver_succeeded(const struct job_result *result, struct error *err)
{
    AUTO_FREE char *said = text_last_line(buf_text(&result->err));
    return text_is(buf_text(&result->out), "done\n") ||
           error_set(err, *said ? ERROR_INVALID_REQUEST : ERROR_FAILED, "%s",
                     *said ? said : "The archiver was ended. Try again.");
}

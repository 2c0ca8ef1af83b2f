/* carrel-archive, by which a folder travels as a tar archive. */
#pragma once

#include "actors/runtime/process/job.h"

/* `verb` is "pack" or "unpack". The descriptors stay the caller's. */
struct job *archiver_start(const char *verb, int archive_fd, int folder_fd, job_done_fn *done,
                           void *arg, struct error *err);

bool archiver_succeeded(const struct job_result *result, struct error *err);

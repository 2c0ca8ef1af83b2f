/* Whether another process is in the middle of writing a file. To stop it there gives one moment's
 * content, but half a document, or a database that will not open. */
#pragma once

#include "actors/runtime/files/tree_reader.h"

bool writers_is_database(const char *path);

/* Whether it is an SQLite journal or log without which its database is not whole. */
bool writers_log_matters(const char *path);

struct writers_moment {
    /* Opens the reader and lists the files. It is called again for each further try. */
    bool (*list)(void *arg, struct tree_reader *reader, struct error *err);

    /* Stops the writers, or lets them go on. NULL where that cannot be done. */
    void (*hold)(bool held);

    void *arg;
};

/* Lists the files at a moment when none is being written, and leaves the writers held, after a
 * failure too. Where no such moment comes soon, a file that is always open, such as a log, is taken
 * as it is; a database that would be torn is an error. It blocks. */
bool writers_await_moment(const struct writers_moment *moment, struct tree_reader *reader,
                          struct error *err);

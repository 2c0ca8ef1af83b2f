/* The routes by which carrel-transfer moves files (see runtime/listing.h). All are POST, and
 * `path`, which is absolute, is in the query.
 *
 * open      path                    pauses the apps, and lists what is there
 * snapshot  a body of {paths}       the same for a seed; it answers as snapshot.h says
 * listing                           the listing of what was opened
 * read                              the next of its content. An empty answer is the end
 * seed      an offset               the next of the seed, as init keeps it. Likewise
 * begin     path, a listing         makes a draft, beside where `path` will be
 * write     content                 adds to the draft
 * commit    path                    moves the draft there; a folder merges with one there
 * discard                           ends the pause, or removes the draft
 *
 * There is one transfer at a time: a new one, or any failure, ends the last. */
#pragma once

#include "actors/runtime/http/http_server.h"

#define FILES_PATH "/carrel/files/"

/* Clears up after a driver that was killed in a transfer. */
void files_open(void);

void files_serve(struct exchange *exchange);

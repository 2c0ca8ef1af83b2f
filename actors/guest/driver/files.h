/* The routes by which carrel-transfer moves files, a chunk at a time. All are POST, with their
 * parameters in the query, and every path is absolute.
 *
 * list      path                         the listing (runtime/listing.h)
 * read      path, offset, size           those bytes
 * begin     path, size                   makes the draft, beside where `path` will be
 * put       path, kind, mode, offset     writes the body at that relative path in the draft
 * commit    path                         moves the draft there; a folder merges with one there
 * snapshot  (a body of {paths})          makes the draft a snapshot of the home (snapshot.h)
 * discard                                removes the draft
 *
 * There is one draft at a time, so a transfer that was killed is cleaned up by the next. */
#pragma once

#include "actors/runtime/http_server.h"

#define FILES_PATH "/carrel/files/"

void files_serve(struct exchange *exchange);

/* Electron's own sandbox needs user namespaces, which a computer does not have. */
#pragma once

#include "proto/buf.h"
#include "proto/error.h"

/* Gives the desktop entry with --no-sandbox after the program of its main command, once. */
bool electron_rewrite(const struct buf *entry, struct buf *out, struct error *err);

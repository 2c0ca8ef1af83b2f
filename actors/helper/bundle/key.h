/* The OpenPGP keys of apt repositories. A key file is copied into builds and saved bundles, so it
 * must hold public keys and nothing else. Signatures are apt's to verify. */
#pragma once

#include "proto/buf.h"
#include "proto/error.h"

bool key_is_armoured(const struct buf *content);

/* Gives the keys in binary form, in the empty `packets`. */
bool key_decode(const struct buf *content, struct buf *packets, struct error *err);

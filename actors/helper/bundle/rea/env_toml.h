/* An app's env.toml, as far as REA writes it: strings, at the top and in tables. */
#pragma once

#include "proto/json.h"

/* A new object, in which a table is an object too. Or NULL, with an error that begins "line N: ".
 */
json_t *env_toml_parse(const struct buf *text, struct error *err);

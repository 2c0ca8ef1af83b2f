#pragma once

/* In their order. The list ends in NULL. */
extern const char *const witness_stages[];

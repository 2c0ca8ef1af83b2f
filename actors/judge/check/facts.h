/* The checks of what an order reports: the screen, the answer, commands and readers. */
#pragma once

#include "actors/judge/check/verdict.h"

/* It fails if the order lacks what the check needs. */
bool check_facts(const json_t *check, const json_t *order, struct verdict *verdict,
                 struct error *err);

/* What a check comes to. */
#pragma once

#include "proto/json.h"

enum outcome {
    OUTCOME_FAILED,
    OUTCOME_UNDECIDED, /* a failure that proves nothing */
    OUTCOME_PASSED,
};

struct verdict {
    enum outcome outcome;
    char text[1024]; /* what it found */
};

struct verdict verdict_of(enum outcome outcome, const char *format, ...) PRINTF(2, 3);

#define DECIDED(passed, ...) verdict_of((passed) ? OUTCOME_PASSED : OUTCOME_FAILED, __VA_ARGS__)
#define FAILED(...) verdict_of(OUTCOME_FAILED, __VA_ARGS__)
#define UNDECIDED(...) verdict_of(OUTCOME_UNDECIDED, __VA_ARGS__)

/* For a check with equals, at_least or at_most. The format says what was counted. */
struct verdict verdict_of_count(const json_t *check, size_t count, const char *format, ...)
    PRINTF(3, 4);

bool check_is(const json_t *check, const char *kind);
bool check_begins(const json_t *check, const char *kind_start);

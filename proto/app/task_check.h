/* The kinds of check and their members, for task.c. */
#pragma once

#include "proto/app/forms.h"
#include "proto/app/task.h"

extern const struct variant check_kinds[];
extern const struct field check_members[];

/* Holds a check whose members are well formed to the rules between them. The error goes on from the
 * check's path, as ".cell must ..." and " must have ..." do. */
bool check_obeys_rules(const json_t *check, struct error *err);

/* "lines" or "json": the output of a reader that this kind of check can read. */
const char *check_reader_output(const json_t *check);

char *check_tidy_home_path(const char *text);
bool check_is_path(const char *text);

#define LIMIT_COMMAND_WORDS 64

#define HOME_FILE                                                                                  \
    FIELD_TEXT,                                                                                    \
        .tidy = check_tidy_home_path,                                                              \
        FORM(check_is_path, "a file in the home, such as \"Documents/notes.txt\", with no \"..\"")
#define BUNDLE_PATH FIELD_TEXT, FORM(check_is_path, "a relative path inside the bundle")
#define IDENTIFIER FIELD_TEXT, BETWEEN(1, 64)
#define COMMAND_WORDS                                                                              \
    FIELD_LIST, BETWEEN(1, LIMIT_COMMAND_WORDS), ITEM(FIELD_TEXT),                                 \
        .form = "a list of words, the program first"

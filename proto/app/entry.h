/* The command of a desktop entry. */
#pragma once

#include "proto/error.h"
#include "proto/words.h"

/* A value's escapes, and what each stands for. */
#define ENTRY_ESCAPES "sntr\\"
#define ENTRY_ESCAPED " \n\t\r\\"
#define ENTRY_ESCAPED_IN_QUOTES "\"`$\\"

/* Adds the words of its Exec line, and gives the place of that value in the text; or NULL. */
const char *entry_read_command(const char *text, struct words *command, struct error *err);

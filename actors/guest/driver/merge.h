/* Moving a finished copy from its draft to its place: all of it, or none. These calls block. */
#pragma once

#include "proto/error.h"

/* In a draft: what is to be moved. */
#define MERGE_TOP "/top"

/* A file replaces a file, and a folder is merged into a folder. After a failure all is as it was.
 */
bool merge_draft(const char *draft, const char *to, struct error *err);

/* Completes the merge of that draft, if one was under way when its driver was killed. */
void merge_resume(const char *draft);

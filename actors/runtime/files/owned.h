/* A remote owner's files on the host: its uploads, and what its computers have given out. They lie
 * in one folder, within a quota. These calls block. */
#pragma once

#include "proto/error.h"

/* The server sets these for every process that works for a remote owner: the folder of its files,
 * and that of its secrets. */
#define OWNED_VARIABLE "CARREL_OWNER_FOLDER"
#define OWNED_SECRETS_VARIABLE "CARREL_OWNER_SECRETS"

/* The start of the name of an upload that is still arriving. */
#define OWNED_ARRIVING ".upload-"

/* The folder's real path; NULL if this process does not work for a remote owner. */
const char *owned_folder(void);

/* The room that a path takes, in which nothing counts as less than a block. Uploads that are still
 * arriving below it are left out. */
uint64_t owned_measure(const char *path);

/* False if so many bytes are over the quota. */
bool owned_admits(uint64_t bytes, struct error *err);

/* Whether the files of the owner that this process works for, if any, are within the quota. */
bool owned_files_fit(struct error *err);

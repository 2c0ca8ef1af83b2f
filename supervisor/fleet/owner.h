/* Whose computers they are: the client on stdio, or all who have one token. */
#pragma once

#include "proto/words.h"

/* Where a remote owner finds things, after the server's URL. */
#define ROUTE_MCP "/mcp"
#define ROUTE_FILES "/files"
#define ROUTE_PORTS "/ports"

/* A zeroed one is the user who runs the server. */
struct owner {
    /* Only a remote one has these. */
    char *name;
    char *files;      /* the real path of its folder of files, which JSON needs no escape for */
    struct words env; /* laid over ours, for each process that works for it */
    int64_t max_computers;

    bool behind;         /* in reading its replies, so that its computers begin no calls */
    struct shelf *shelf; /* of its snapshots; may be NULL */
    size_t kept_bytes;   /* of the arguments of its unanswered calls */
    struct key_book *keys,
        *policies_keys; /* its own request keys, and its policies'; may be NULL */
};

static inline bool owner_is_remote(const struct owner *owner)
{
    return owner->name != NULL;
}

/* Who may use the server. Each token is an owner, and each computer has one more, for a policy.
 * Owners' tokens are kept only as digests. */
#pragma once

#include <sha2.h>

#include "supervisor/fleet/computer.h"
#include "supervisor/front/http/connection.h"

struct account {
    struct owner owner; /* first, so that a computer leads here */
    struct account *next;
    uint8_t digest[SHA256_DIGEST_LENGTH];
    char *folder; /* has `files` and `secrets` */
    bool made_up;
    struct party clients, policies;

    /* Of uploads: the room that is held for those under way, and all that was ever added. */
    uint64_t arriving_bytes, arrived_bytes;
    int unpacking;
};

/* Who sent a request. */
struct bearer {
    struct account *account;
    const struct computer *policy_of; /* NULL for the owner. It may not last beyond this turn */
};

bool accounts_read(const char *token_file, struct error *err);

/* Makes an account that ends with the server. Gives its token, which the caller frees; or NULL. */
char *accounts_make_up(struct error *err);

/* False if nobody has the token. The time that it takes tells nothing of a near miss. */
bool accounts_find(const char *token, struct bearer *bearer);

/* How many connections they may have between them. */
size_t accounts_connection_limit(void);

/* Removes the files of one that was made up. */
void accounts_close(void);

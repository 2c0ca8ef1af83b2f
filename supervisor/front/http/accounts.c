#include "supervisor/front/http/accounts.h"

#include <openssl/crypto.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/owned.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/log.h"
#include "proto/text.h"
#include "supervisor/fleet/router.h"

#define LIMIT_TOKEN_FILE_BYTES MIB
#define GUESSABLE_LENGTH 16
#define MADE_UP_DIGITS 48
#define NAME_BYTES 6

static struct account *accounts;

static void digest_token(const char *token, uint8_t digest[SHA256_DIGEST_LENGTH])
{
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)token, strlen(token));
    SHA256Final(digest, &context);
}

static struct account *find_owner(const char *token)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    struct account *found = NULL;
    digest_token(token, digest);
    for (struct account *account = accounts; account; account = account->next)
        if (CRYPTO_memcmp(account->digest, digest, sizeof(digest)) == 0)
            found = account;
    return found;
}

static bool make_folder(struct account *account, struct error *err)
{
    AUTO_FREE char *state = places_folder(CARREL_STATE_DIR);
    account->folder = xformat("%s/owners/%s", state, account->owner.name);
    AUTO_FREE char *files = xformat("%s/files", account->folder);
    if (!file_make_folders(AT_FDCWD, files, 0700, err))
        return error_prefix(err,
                            "CARREL_STATE_DIR must name a folder that can take clients' files");
    if (!(account->owner.files = realpath(files, NULL)))
        return error_errno(err, "find %s", files);
    return (utf8_valid(account->owner.files, strlen(account->owner.files)) &&
            !text_matches(account->owner.files, "[\"\\[:cntrl:]]")) ||
           error_set(err, ERROR_INVALID_REQUEST,
                     "Set CARREL_STATE_DIR to a path in UTF-8, with no quote or backslash in it.");
}

static bool add(const char *token, struct error *err)
{
    int64_t computers, connections, quota_mib;
    if (!setting_number(CARREL_OWNER_COMPUTERS, &computers, err) ||
        !setting_number(CARREL_OWNER_CONNECTIONS, &connections, err) ||
        !setting_number(CARREL_OWNER_FILES_MIB, &quota_mib, err))
        return false;
    struct account *account = xalloc(sizeof(*account));
    *account = (struct account){{.name = xalloc(2 * NAME_BYTES + 1), .max_computers = computers},
                                accounts,
                                .clients.limit = (size_t)connections,
                                .policies.limit = (size_t)connections};
    accounts = account;
    digest_token(token, account->digest);
    text_hex(account->owner.name, account->digest, NAME_BYTES);
    if (!make_folder(account, err))
        return false;
    words_format(&account->owner.env, OWNED_VARIABLE "=%s", account->owner.files);
    words_format(&account->owner.env, OWNED_SECRETS_VARIABLE "=%s/secrets", account->folder);
    words_add(&account->owner.env,
              "REA_AGENT_ENV_COMMAND="); /* it runs a bundle's code on the host */
    return true;
}

/* No message has any part of a line. */
static bool add_line(char *line, int number, struct error *err)
{
    line += strspn(line, " \t");
    for (char *end = line + strlen(line); end > line && strchr(" \t\r", end[-1]);)
        *--end = '\0';
    if (!*line || *line == '#' || find_owner(line))
        return true;
    if (!text_matches(line, "^[!-~]+$") || strlen(line) > KIB)
        return error_set(
            err, ERROR_INVALID_REQUEST,
            "Line %d of the token file must be one word of at most %zu ASCII characters.", number,
            KIB);
    if (strlen(line) < GUESSABLE_LENGTH)
        log_line("The token on line %d is short enough to be guessed. `openssl rand -hex 24` makes "
                 "a good one.",
                 number);
    return add(line, err);
}

bool accounts_read(const char *token_file, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    if (!file_read(AT_FDCWD, token_file, LIMIT_TOKEN_FILE_BYTES, &text, err))
        return error_prefix(err, "--token-file");
    if (strlen(buf_text(&text)) != text.size)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "The token file must be saved as ASCII or UTF-8.");
    if (text_starts(text.data, UTF8_MARK))
        buf_drop_front(&text, strlen(UTF8_MARK));
    bool added = true;
    int number = 1;
    for (char *rest = text.data, *line; added && (line = strsep(&rest, "\n")); number++)
        added = add_line(line, number, err);
    if (text.data)
        explicit_bzero(text.data, text.size);
    return added &&
           (accounts ||
            error_set(err, ERROR_INVALID_REQUEST,
                      "%s has no token. Put one on each line: `openssl rand -hex 24` makes one.",
                      token_file));
}

char *accounts_make_up(struct error *err)
{
    AUTO_FREE char *token = xalloc(MADE_UP_DIGITS + 1);
    text_random_hex(token, MADE_UP_DIGITS);
    if (!add(token, err))
        return NULL;
    accounts->made_up = true;
    return TAKE(token);
}

bool accounts_find(const char *token, struct bearer *bearer)
{
    *bearer = (struct bearer){find_owner(token)};
    if (bearer->account || strlen(token) != POLICY_TOKEN_DIGITS)
        return bearer->account != NULL;
    for (const struct computer *computer = router_first(); computer;
         computer = TAILQ_NEXT(computer, link))
        if (CRYPTO_memcmp(computer->policy_token, token, POLICY_TOKEN_DIGITS) == 0)
            *bearer = (struct bearer){(struct account *)computer->owner, computer};
    return bearer->account != NULL;
}

size_t accounts_connection_limit(void)
{
    size_t total = 0;
    for (const struct account *account = accounts; account; account = account->next)
        total += account->clients.limit + account->policies.limit;
    return total;
}

void accounts_close(void)
{
    for (const struct account *account = accounts; account; account = account->next)
        if (account->made_up)
            file_remove_tree(AT_FDCWD, account->folder, NULL);
}

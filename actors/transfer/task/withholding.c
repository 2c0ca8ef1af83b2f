/* What an export keeps out of its bundle: a sign-in's files, which become secrets, and any secret.
 */
#include <ctype.h>

#include <sha2.h>

#include "actors/runtime/files/changes.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/walk.h"
#include "actors/runtime/secrets/store.h"
#include "actors/transfer/task/export.h"
#include "actors/transfer/task/roles.h"
#include "actors/transfer/task/scan.h"
#include "proto/base64.h"
#include "proto/capture.h"
#include "proto/text.h"

#define VARIABLE_START "REA_"
#define LONGEST_APP_PART 20
#define LONGEST_VARIABLE 60
#define DIGEST_DIGITS 8

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

static enum walk_step add_file(void *files, const struct walk_entry *entry,
                               UNUSED struct error *err)
{
    if (!S_ISDIR(entry->status.st_mode) && !words_contain(files, entry->path))
        words_add(files, entry->path);
    return WALK_ON;
}

/* Copies the computer's consents into the bundle, and says whether one is of that kind. */
static bool add_consents(const struct export *export, bool *allows_sign_in, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/" CONSENTS_FILE, export->capture.folder);
    json_auto_t *kept = file_read_json(AT_FDCWD, path, NULL);
    json_t *consent;
    EACH_ITEM (consent, json_object_get(kept, "consents"))
        *allows_sign_in |= text_is(json_get_text(consent, "kind", ""), "seed_sign_in");
    return !kept || file_write_document(export->bundle.fd, CONSENTS_FILE, kept, err);
}

static bool list_sign_in(const struct capture *capture, struct words *files, struct error *err)
{
    const json_t *before = capture_find(capture, "pre-sign-in"),
                 *after = capture_find(capture, "post-sign-in");
    if (!before != !after)
        return refuse(err, "the capture has only one of pre-sign-in and post-sign-in, so the files "
                           "of the sign-in are unknown. Capture it again with both");
    AUTO_FREE char *old = capture_home(capture, before), *new = capture_home(capture, after);
    AUTO_WORDS struct words changed = {0};
    if (before && !changes_list(old, new, &changed, err))
        return false;
    for (size_t i = 0; i < changed.count; i++)
        if (!roles_is_shared(changed.items[i]))
            words_add(files, changed.items[i]);
    return true;
}

bool withholding_choose(struct export *export, const json_t *arguments, json_t *result,
                        struct error *err)
{
    const struct capture *capture = &export->capture;
    bool seeds = json_get_bool(arguments, "seed_sign_in"), is_allowed = false;
    AUTO_WORDS struct words signed_in = {0};
    if (!add_consents(export, &is_allowed, err) || !list_sign_in(capture, &signed_in, err))
        return false;
    if (seeds && !is_allowed)
        return refuse(
            err, "seed_sign_in needs its owner's consent. Ask them, and call record_build_consent");
    JSON_PUT(result,
             {"consented_files", seeds ? json_from_words(words_list(&signed_in)) : json_array()});
    words_add_list(seeds ? &export->consented : &export->withheld, words_list(&signed_in));
    json_t *path, *checkpoint;
    EACH_ITEM (checkpoint, capture_checkpoints(capture)) {
        AUTO_FREE char *home = capture_home(capture, checkpoint);
        EACH_ITEM (path, json_object_get(arguments, "withhold"))
            if (!walk_tree(home, json_string_value(path), add_file, &export->withheld, err))
                return false;
    }
    AUTO_WORDS struct words declared = {0};
    bundle_list_secret_files(&export->bundle, &declared);
    for (size_t i = 0; i < declared.count; i++)
        if (!words_contain(&export->withheld, declared.items[i]))
            words_add(&export->withheld, declared.items[i]);
    return true;
}

/* In capitals, with one "_" for each run of other characters. The caller frees it. */
static char *shout(const char *text)
{
    struct buf loud = {0};
    for (bool is_apart = false; *text; text++) {
        if (isalnum((unsigned char)*text))
            buf_format(&loud, "%s%c", is_apart && loud.size ? "_" : "", toupper(*text));
        is_apart = !isalnum((unsigned char)*text);
    }
    return buf_take(&loud);
}

static bool has_variable(const json_t *declared, const char *variable)
{
    json_t *row;
    EACH_ITEM (row, declared)
        if (text_is(json_get_text(row, "variable", NULL), variable))
            break;
    return row != NULL;
}

static char *name_variable(const char *app, const char *file, const json_t *declared)
{
    AUTO_FREE char *first = shout(app), *second = shout(file);
    AUTO_FREE char *start = xformat(VARIABLE_START "%.*s_", LONGEST_APP_PART, first),
                   *plain = xformat("%s%s", start, second);
    if (strlen(plain) <= LONGEST_VARIABLE && !has_variable(declared, plain))
        return TAKE(plain);
    char sum[SHA256_DIGEST_STRING_LENGTH];
    AUTO_FREE char *digits = shout(SHA256Data((const uint8_t *)file, strlen(file), sum));
    size_t room = MIN(strlen(second), LONGEST_VARIABLE - strlen(start) - DIGEST_DIGITS - 1);
    return xformat("%s%s_%.*s", start, second + strlen(second) - room, DIGEST_DIGITS, digits);
}

static char *name_handle(const char *variable)
{
    char *handle = xstrdup(variable);
    for (char *at = handle; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower(*at));
    return handle;
}

struct twin_search {
    const char *original;
    char *found;
};

static enum walk_step find_copy(void *arg, const struct walk_entry *entry, UNUSED struct error *err)
{
    struct twin_search *search = arg;
    if (!search->found && changes_are_none(search->original, entry->full))
        search->found = xstrdup(entry->path);
    return WALK_ON;
}

/* A file that the seed would have had goes to the store. `row` gets its variable and handle. */
static bool make_secret(struct export *export, json_t *declared, json_t *row, struct error *err)
{
    const char *file = json_get_text(row, "file", "");
    AUTO_FREE char *home = capture_home(&export->capture, capture_find(&export->capture, "seed")),
                   *path = xformat("%s/%s", home, file);
    AUTO_BUF struct buf bytes = {0}, letters = {0};
    struct stat status;
    if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return true;
    struct twin_search search = {path};
    if (status.st_size >= SHORTEST_SECRET)
        walk_tree(export->bundle.folder, "", find_copy, &search, NULL);
    AUTO_FREE char *copy = search.found;
    if (copy)
        return refuse(err, "%s is a copy of %s, which is withheld. Name it in withhold too", copy,
                      file);
    if (!file_read(AT_FDCWD, path, LIMIT_SECRET_FILE_BYTES, &bytes, NULL)) {
        json_array_append_new(
            export->limitations,
            json_format("%s is withheld, but too large for a secret, so no start has it.", file));
        return true;
    }
    base64_encode(&letters, buf_text(&bytes), bytes.size);
    AUTO_FREE char *variable = name_variable(export->bundle.apps.items[0], file, declared),
                   *wanted = name_handle(variable);
    bool is_new;
    AUTO_FREE char *handle = secret_keep(wanted, buf_text(&letters), &is_new, err);
    if (!handle)
        return false;
    if (is_new)
        words_add(&export->new_secrets, handle);
    json_array_append_new(declared, json_copy(JSON_PUT(row, {"variable", json_text(variable)})));
    JSON_PUT(row, {"handle", json_text(handle)});
    bundle_cover(export->touched, file);
    return true;
}

bool withholding_store(struct export *export, json_t *result, struct error *err)
{
    json_auto_t *declaration = bundle_read_app(&export->bundle, 0, err), *declared = json_array();
    json_array_extend(declared, json_object_get(declaration, "secret_files"));
    AUTO_WORDS struct words earlier = {0};
    bundle_list_secret_files(&export->bundle, &earlier);
    json_t *rows = json_array();
    JSON_PUT(result, {"withheld_files", rows});
    for (size_t i = 0; declaration && i < export->withheld.count; i++) {
        json_t *row = JSON_OBJECT({"file", json_text(export->withheld.items[i])});
        json_array_append_new(rows, row);
        if (!words_contain(&earlier, export->withheld.items[i]) &&
            !make_secret(export, declared, row, err))
            return false;
    }
    JSON_PUT(declaration,
             {"secret_files", json_array_size(declared) ? json_incref(declared) : NULL});
    return declaration && bundle_write_app(&export->bundle, 0, declaration, err);
}

bool withholding_check(const struct export *export, struct error *err)
{
    AUTO_NEEDLES struct needles needles = {0};
    needles_add(&needles, secrets_read_used(export->capture.folder));
    needles_add(&needles, secrets_read_all());
    return scan_folder(export->bundle.folder, &needles, err);
}

void withholding_undo(const struct export *export)
{
    for (size_t i = 0; i < export->new_secrets.count; i++)
        secret_remove(export->new_secrets.items[i]);
}

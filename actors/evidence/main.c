/* carrel-evidence: packs what was recorded of a computer, whether that runs, was closed, or died
 * with its server.
 *
 *   carrel-evidence pack ID FILE   writes a new archive. ID may be shortened.
 *   carrel-evidence seal ID        turns the spool into the archive beside it, for a close.
 *
 * It prints one line of JSON: {computer_id, evidence, actions, segments, refused, errors}, and
 * exits with 0; or {error, code}, and exits with 1. */
#include <sys/file.h>
#include <unistd.h>

#include "actors/evidence/pack.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "proto/evidence.h"
#include "proto/text.h"

#define LIMIT_NAMED_PROBLEMS 16

/* The one computer with evidence whose id holds that text. The caller frees it. */
static char *find_computer(const char *folder, const char *part, struct error *err)
{
    AUTO_WORDS struct words names = {0}, ids = {0}, found = {0};
    file_list(AT_FDCWD, folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        char *id = names.items[i];
        if (text_ends(id, EVIDENCE_ARCHIVE_ENDING))
            id[strlen(id) - strlen(EVIDENCE_ARCHIVE_ENDING)] = '\0';
        if (text_is(id, part))
            return xstrdup(id);
        if (strchr(id, '.') || words_contain(&ids, id))
            continue;
        words_add(&ids, id);
        if (strstr(id, part))
            words_add(&found, id);
    }
    if (found.count == 1)
        return xstrdup(found.items[0]);
    AUTO_FREE char *choices = words_join(words_list(found.count ? &found : &ids), ", ");
    if (found.count > 1)
        error_fill(err, ERROR_INVALID_REQUEST, "\"%s\" fits several computers: %s", part, choices);
    else
        error_fill(err, ERROR_INVALID_REQUEST,
                   "%s has no evidence of \"%s\". Only a computer that was recorded has any%s%s",
                   folder, part, ids.count ? ": " : ".", choices);
    return NULL;
}

static void add_problem(json_t *list, json_t *problem)
{
    if (problem && json_array_size(list) < LIMIT_NAMED_PROBLEMS)
        json_array_append(list, problem);
}

static json_t *summarise(const char *id, const char *path, const json_t *manifest)
{
    json_t *refused = json_array(), *errors = json_array();
    size_t segments = 0;
    add_problem(errors, json_object_get(manifest, "log_error"));
    const json_t *gaps = json_object_get(manifest, "gaps");
    for (size_t i = 0; i < json_array_size(gaps); i++)
        add_problem(errors, json_array_get(gaps, i));
    const json_t *recordings = json_object_get(manifest, "recordings");
    for (size_t i = 0; i < json_array_size(recordings); i++) {
        const json_t *recording = json_array_get(recordings, i);
        const json_t *bad = json_object_get(recording, "refused");
        segments += json_array_size(json_object_get(recording, "segments"));
        add_problem(errors, json_object_get(recording, "error"));
        for (size_t k = 0; k < json_array_size(bad); k++)
            add_problem(refused, json_object_get(json_array_get(bad, k), "error"));
    }
    return JSON_OBJECT({"computer_id", json_text(id)}, {"evidence", json_text(path)},
                       {"actions", json_integer(json_get_int(manifest, "actions", 0))},
                       {"segments", json_integer((json_int_t)segments)}, {"refused", refused},
                       {"errors", errors});
}

/* With no `path`, the spool is sealed. */
static json_t *pack(const char *short_id, const char *path, struct error *err)
{
    AUTO_FREE char *state = places_folder(CARREL_STATE_DIR);
    AUTO_FREE char *folder = xformat("%s/" EVIDENCE_FOLDER, state);
    AUTO_FREE char *id = find_computer(folder, short_id, err);
    if (!id)
        return NULL;
    AUTO_FREE char *spool = xformat("%s/%s", folder, id);
    AUTO_FREE char *sealed = xformat("%s" EVIDENCE_ARCHIVE_ENDING, spool);

    /* A seal removes the spool, so it waits for all who read that, and they for it. */
    AUTO_FD int lock_fd = open(spool, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock_fd >= 0)
        flock(lock_fd, path ? LOCK_SH : LOCK_EX);

    /* An archive has its name only once it is whole, and its spool may be half removed by then. */
    json_auto_t *manifest = file_exists(AT_FDCWD, sealed)
                                ? pack_again(sealed, path, err)
                                : pack_spool(spool, id, path ? path : sealed, err);
    if (manifest && !path)
        file_remove_tree(AT_FDCWD, spool, NULL);
    return manifest ? summarise(id, path ? path : sealed, manifest) : NULL;
}

int main(int argc, char **argv)
{
    struct error err = {0};
    json_auto_t *summary = NULL;
    if (argc == 4 && text_is(argv[1], "pack"))
        summary = pack(argv[2], argv[3], &err);
    else if (argc == 3 && text_is(argv[1], "seal"))
        summary = pack(argv[2], NULL, &err);
    else
        error_fill(&err, ERROR_INVALID_REQUEST, "usage: carrel-evidence pack ID FILE | seal ID");
    json_auto_t *failure = json_from_error(&err);
    fd_write_json_line(STDOUT_FILENO, summary ? summary : failure);
    return summary ? EXIT_SUCCESS : EXIT_FAILURE;
}

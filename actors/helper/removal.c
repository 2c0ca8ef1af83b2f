#include "actors/helper/removal.h"

#include <sys/file.h>
#include <unistd.h>

#include "actors/helper/commands.h"
#include "actors/helper/provider.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/log.h"

/* Gives the name of the teardown, or NULL. */
static const char *remove_sandbox(const char *folder, struct words *resources, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/" PROVIDER_RECORD, folder);
    if (!file_exists(AT_FDCWD, path))
        return providers[0]->removal; /* nothing is made before the record */
    json_auto_t *record = file_read_json(AT_FDCWD, path, err);
    const struct provider *provider = provider_named(json_get_text(record, "provider", NULL));
    if (provider)
        return provider->remove(record, resources, err) ? provider->removal : NULL;
    words_format(resources, "the sandbox recorded in %s", path);
    return error_null(err, ERROR_FAILED, "%s names no provider that this carrel has.", path);
}

int command_remove(const struct invocation *invocation)
{
    struct error err;
    AUTO_WORDS struct words resources = {0};
    const char *teardown = remove_sandbox(invocation->operand, &resources, &err);
    json_auto_t *answer = teardown
                              ? JSON_OBJECT({"teardown", json_text(teardown)})
                              : JSON_OBJECT({"error", json_text(err.text)},
                                            {"resources", json_from_words(words_list(&resources))});
    fd_write_json_line(STDOUT_FILENO, answer);
    return teardown ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool removal_sweep_folder(const char *folder, struct error *err)
{
    if (!places_is_ours(folder) || !places_abandoned(folder))
        return true;
    AUTO_WORDS struct words resources = {0};
    /* Its own helper may be removing it at this moment. */
    return (remove_sandbox(folder, &resources, err) && places_remove(folder, err)) ||
           !file_exists(AT_FDCWD, folder);
}

/* Snapshots hold what was typed, so they must not wait for the next server's sweep. */
int command_guard(const struct invocation *invocation)
{
    const char *shelf = invocation->operand;
    AUTO_FD int fd = places_is_ours(shelf) ? open(shelf, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0 || flock(fd, LOCK_SH) < 0)
        return EXIT_FAILURE;
    shelf_empty(shelf);
    return removal_sweep_folder(shelf, NULL) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_sweep(UNUSED const struct invocation *invocation)
{
    struct error err;
    AUTO_WORDS struct words names = {0};
    AUTO_FREE char *run = places_run(&err);
    bool swept = run && file_list(AT_FDCWD, run, &names, &err);
    if (!swept)
        log_line("%s", err.text);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *folder = xformat("%s/%s", run, names.items[i]);
        if (!removal_sweep_folder(folder, &err)) {
            log_line("%s stays: %s", folder, err.text);
            swept = false;
        }
    }
    for (const struct provider *const *provider = providers; *provider; provider++)
        if ((*provider)->sweep)
            (*provider)->sweep();
    return swept ? EXIT_SUCCESS : EXIT_FAILURE;
}

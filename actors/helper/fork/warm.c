#include "actors/helper/fork/warm.h"

#include "actors/helper/fork/digest.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/loop/log.h"
#include "proto/text.h"

#define PREFIX "warm-"

static struct {
    char *prefix; /* of the names of this plan's images */
    char *refusal;
} warm;

static char *find_shelf(void)
{
    AUTO_FREE char *cache = places_folder(CARREL_CACHE_DIR);
    return xformat("%s/warm", cache);
}

static bool find_prefix(const struct provider *provider, const struct plan *plan)
{
    struct error err;
    struct digest fit, start;
    if (warm.prefix || warm.refusal)
        return !warm.refusal;
    if (!digest_fit(provider, &fit, &err) || !digest_start(plan, &start, &err)) {
        warm.refusal = xstrdup(err.text);
        return false;
    }
    AUTO_FREE char *both = xformat("%s %s", fit.text, start.text);
    warm.prefix = xformat(PREFIX "%s", digest_text(both).text);
    return true;
}

void warm_discard(const struct kept *image, const char *cause)
{
    AUTO_FREE char *shelf = find_shelf();
    log_line("The warm image is made again, since %s.", cause);
    shelf_drop(shelf, image->name);
}

bool warm_find(const struct provider *provider, const struct plan *plan, struct kept *image)
{
    AUTO_FREE char *shelf = find_shelf();
    AUTO_WORDS struct words names = {0};
    if (!find_prefix(provider, plan))
        return false;
    file_list(AT_FDCWD, shelf, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        if (!text_starts(names.items[i], warm.prefix) || !shelf_hold(shelf, names.items[i], image))
            continue;
        if (shelf_is_intact(image))
            return true;
        warm_discard(image, "its files were changed");
        shelf_release(image);
    }
    return false;
}

bool warm_is_wanted(const struct provider *provider, const struct plan *plan)
{
    AUTO_KEPT struct kept image = {0};
    return plan->warm && !warm_find(provider, plan, &image) && !warm.refusal;
}

/* No image outlasts the host's own life. */
static void drop_outdated(const char *shelf, const char *boot)
{
    json_auto_t *records = shelf_list(shelf);
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!text_is(json_get_text(json_array_get(records, i), "boot", NULL), boot))
            shelf_drop(shelf, json_get_text(json_array_get(records, i), "name", ""));
}

static bool keep(const struct provider *provider, const struct plan *plan, struct error *err)
{
    AUTO_FREE char *shelf = find_shelf(), *environment = plan_environment(plan);
    AUTO_BUF struct buf boot = {0};
    AUTO_KEPT struct kept image = {0};
    file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", 64, &boot, NULL);
    drop_outdated(shelf, buf_text(&boot));
    json_auto_t *facts =
        JSON_OBJECT({"boot", json_text(buf_text(&boot))}, {"base", json_text(plan->base->name)},
                    {"content", json_format("%s, warm", environment)});
    return file_make_folders(AT_FDCWD, shelf, 0700, err) &&
           shelf_begin(shelf, warm.prefix, &image, err) &&
           provider->forks->dump(image.folder, err) &&
           (!warm_is_wanted(provider, plan) || /* another start was quicker */
            shelf_commit(&image, facts, SHELF_EVICTS, err));
}

void warm_keep(const struct provider *provider, const struct plan *plan)
{
    struct error err;
    if (warm_is_wanted(provider, plan) && !keep(provider, plan, &err))
        warm.refusal = xstrdup(err.text);
}

const char *warm_refusal(void)
{
    return warm.refusal;
}

void warm_forget(void)
{
    free(TAKE(warm.prefix));
    free(TAKE(warm.refusal));
}

static void add_rows(json_t *rows, bool dropping)
{
    AUTO_FREE char *shelf = find_shelf();
    json_auto_t *records = shelf_list(shelf);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const char *name = json_get_text(record, "name", "");
        if (dropping && !shelf_drop(shelf, name))
            continue;
        int64_t used_us = (int64_t)(json_get_number(record, "used_s", 0) * 1e6);
        json_array_append_new(rows,
                              JSON_OBJECT({"id", json_text(name)}, JSON_COPY(record, "base"),
                                          JSON_COPY(record, "content"), JSON_COPY(record, "bytes"),
                                          {"used", json_text(text_timestamp(used_us, 3).text)},
                                          {"in_use", json_false()}));
    }
    if (dropping)
        shelf_tidy(shelf);
}

void warm_list(json_t *rows)
{
    add_rows(rows, false);
}

void warm_prune(json_t *rows)
{
    add_rows(rows, true);
}

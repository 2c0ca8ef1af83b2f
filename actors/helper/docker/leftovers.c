#include "actors/helper/docker/leftovers.h"

#include "actors/helper/docker/engine.h"
#include "proto/text.h"

/* An id ends up in a regular expression, and in a command for people to paste. */
#define ID_PATTERN "^[A-Za-z0-9_.-]{1,128}$"

static void make_filters(const char *sandbox_id, enum leftovers_maker maker, struct words *filters)
{
    AUTO_BUF struct buf escaped = {0};
    for (const char *at = sandbox_id; *at; at++)
        buf_format(&escaped, "%s%c", *at == '.' ? "\\" : "", *at);
    if (maker == LEFTOVERS_OF_CARREL) {
        words_format(filters, "name=^" LEFTOVERS_OWN_PREFIX "%s(-check)?$", buf_text(&escaped));
        return;
    }
    words_format(filters, "name=^agent-%s$", buf_text(&escaped));
    words_format(filters, "label=" LEFTOVERS_LABEL "=%s", sandbox_id);
}

static bool find(const struct words *filters, struct words *ids, struct error *err)
{
    AUTO_WORDS struct words found = {0};
    words_free(ids);
    for (size_t i = 0; i < filters->count; i++)
        if (!engine_insist(ARGUMENTS("ps", "-aq", "--filter", filters->items[i]), &found, err))
            return false;
    for (size_t i = 0; i < found.count; i++)
        if (!words_contain(ids, found.items[i]))
            words_add(ids, found.items[i]);
    return true;
}

/* `docker rm` refuses a container that the engine is already removing, and no command waits for
 * such a removal, so it is tried until the second look finds nothing. */
static bool remove_found(const struct words *filters, struct words *ids, struct error *err)
{
    int64_t deadline_ms = loop_now_ms() + (int64_t)LIMIT_ENGINE_CALL_S * 1000;
    struct error refusal;
    do {
        AUTO_WORDS struct words command = {0};
        words_add(&command, "rm", "-f");
        words_add_list(&command, words_list(ids));
        error_fill(&refusal, ERROR_FAILED, "They are still there after `docker rm -f`.");
        engine_insist(words_list(&command), NULL, &refusal);
        if (!find(filters, ids, err))
            return false;
    } while (ids->count > 0 && strstr(refusal.text, "already in progress") &&
             loop_now_ms() < deadline_ms);
    return ids->count == 0 || error_set(err, ERROR_FAILED, "%s", refusal.text);
}

static bool report(const char *sandbox_id, enum leftovers_maker maker, const struct words *ids,
                   struct words *resources, struct error *err)
{
    for (size_t i = 0; resources && i < ids->count; i++)
        words_format(resources, "container %s", ids->items[i]);
    if (resources && ids->count == 0)
        words_format(resources, "containers labelled " LEFTOVERS_LABEL "=%s", sandbox_id);
    AUTO_WORDS struct words filters = {0};
    make_filters(sandbox_id, maker, &filters);
    AUTO_FREE char *cause = xstrdup(err ? err->text : "");
    AUTO_BUF struct buf found = {0};
    for (size_t i = 0; i < filters.count; i++)
        buf_format(&found, " $(docker ps -aq --filter '%s')", filters.items[i]);
    return error_set(err, ERROR_CLEANUP_INCOMPLETE,
                     "%s To remove the containers by hand, run: docker rm -f%s", cause,
                     buf_text(&found));
}

static bool check_id(const char *sandbox_id, struct words *resources, struct error *err)
{
    if (text_matches(sandbox_id, ID_PATTERN))
        return true;
    if (resources)
        words_format(resources, "the sandbox %.128s", sandbox_id);
    return error_set(err, ERROR_CLEANUP_INCOMPLETE, "Its id cannot be part of a container's name.");
}

bool leftovers_remove(const char *sandbox_id, enum leftovers_maker maker, struct words *resources,
                      struct error *err)
{
    if (!check_id(sandbox_id, resources, err))
        return false;
    AUTO_WORDS struct words filters = {0};
    AUTO_WORDS struct words ids = {0};
    make_filters(sandbox_id, maker, &filters);
    return (find(&filters, &ids, err) && (ids.count == 0 || remove_found(&filters, &ids, err))) ||
           report(sandbox_id, maker, &ids, resources, err);
}

bool leftovers_absent(const char *sandbox_id)
{
    AUTO_WORDS struct words filters = {0};
    AUTO_WORDS struct words ids = {0};
    make_filters(sandbox_id, LEFTOVERS_OF_AGENTENV, &filters);
    return find(&filters, &ids, NULL) && ids.count == 0;
}

bool leftovers_remove_at(const json_t *address, const char *sandbox_id, enum leftovers_maker maker,
                         struct words *resources, struct error *err)
{
    if (engine_choose(address, err))
        return leftovers_remove(sandbox_id, maker, resources, err);
    return check_id(sandbox_id, resources, err) &&
           report(sandbox_id, maker, &(struct words){0}, resources, err);
}

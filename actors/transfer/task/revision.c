#include "actors/transfer/task/revision.h"

#include "actors/runtime/files/file.h"
#include "actors/transfer/task/verdict.h"
#include "proto/app/task.h"
#include "proto/text.h"

static json_t *find_note(const json_t *draft, const char *code)
{
    json_t *note;
    EACH_ITEM (note, json_object_get(draft, "notes"))
        if (text_is(json_get_text(note, "code", ""), code))
            break;
    return note;
}

static json_t *checks_of(const json_t *draft)
{
    return json_object_get(json_object_get(draft, "task"), "checks");
}

/* The judge's row for each check, with that home as both the seed and the outcome. */
static json_t *grade_start(const json_t *draft, const struct capture *capture, const char *home,
                           struct error *err)
{
    json_auto_t *asked = JSON_OBJECT({"prompt", json_string("Do nothing.")},
                                     {"checks", json_incref(checks_of(draft))});
    json_auto_t *task = task_normalise(asked, err);
    json_auto_t *verdict =
        task ? verdict_reach(capture->order, &(struct trial){task, home, home, home}, err) : NULL;
    return json_member(verdict, "results");
}

bool revision_drop_noise(json_t *draft, const struct capture *capture, struct span span,
                         const char *twin_start, struct error *err)
{
    json_t *note = find_note(draft, "no_document"), *checks = checks_of(draft);
    if (!note || !file_exists(AT_FDCWD, twin_start))
        return true;
    AUTO_FREE char *start = capture_home(capture, span.base);
    json_auto_t *own = grade_start(draft, capture, start, err);
    json_auto_t *twins = own ? grade_start(draft, capture, twin_start, err) : NULL;
    if (!twins)
        return false;
    bool tells = false;
    for (size_t i = json_array_size(checks); i-- > 0;) {
        if (json_get_bool(json_array_get(own, i), "passed"))
            continue;
        if (json_get_bool(json_array_get(twins, i), "passed"))
            json_array_remove(checks, i);
        else
            tells = true;
    }
    if (tells)
        return true;
    json_array_clear(checks);
    JSON_PUT(
        note, {"code", json_string("no_change")},
        {"message", json_string("Nothing changed but what differs at each start of the app.")});
    return true;
}

static json_t *find_new_title(struct span span)
{
    json_t *window, *old;
    EACH_ITEM (window, json_object_get(span.end, "windows")) {
        const char *title = json_get_text(window, "title", "");
        EACH_ITEM (old, json_object_get(span.base, "windows"))
            if (text_is(json_get_text(old, "title", ""), title))
                break;
        if (!old && *title)
            return json_text(title);
    }
    return NULL;
}

/* Many apps mark unsaved work in the title, so the check is offered and never put in the task. */
void revision_offer_window(json_t *draft, struct span span)
{
    json_t *title = find_note(draft, "no_document") || find_note(draft, "no_change")
                        ? find_new_title(span)
                        : NULL;
    if (!title)
        return;
    json_array_append_new(
        json_object_get(draft, "notes"),
        JSON_OBJECT(
            {"code", json_string("new_window")},
            {"message", json_string("A window has a new title. If the task is to bring that onto "
                                    "the screen, use these checks. If it shows unsaved work, "
                                    "capture again and save.")},
            {"checks",
             JSON_ARRAY(JSON_OBJECT({"kind", json_string("window_present")}, {"title", title}),
                        JSON_OBJECT({"kind", json_string("rest_unchanged")}))}));
}

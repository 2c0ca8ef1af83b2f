#include "actors/guest/driver/tools/receiver.h"

#include "actors/guest/system/link.h"
#include "actors/guest/x11/question.h"

/* The window is named before it gets the input, which may close it. Only a click on another window
 * pays for a wait until the focus has followed. */
static void note_focus(void *arg)
{
    static struct routine routine;
    struct receiver *receiver = arg;
    routine_begin(&routine);
    json_auto_t *answer = link_call("ended", NULL, NULL); /* while the X server answers */
    receiver->ended = json_member(answer, "apps");
    xcb_window_t focused = window_focused();
    window_list_name(&receiver->focused, focused);
    const struct step *press = script_find(receiver->script, STEP_BUTTON_DOWN);
    receiver->click_may_move_focus = press && !button_is_wheel(press->button) &&
                                     window_frame_at_pointer() != window_frame(focused);
    routine_end();
    if (receiver->click_may_move_focus)
        script_add(receiver->script, STEP_FENCE);
}

void receiver_watch(struct receiver *receiver, struct script *script)
{
    receiver->script = script;
    script->arg = receiver;
    if (script_find(script, STEP_BUTTON_DOWN) || script_find(script, STEP_KEY_DOWN))
        script->before_first_press = note_focus;
    else
        note_focus(receiver);
}

static json_t *describe_warning(const struct receiver *receiver, bool has_window)
{
    AUTO_WORDS struct words sentences = {0}, apps = {0};
    json_to_words(receiver->ended, &apps);
    if (!has_window)
        words_add(&sentences, "No window had the focus.");
    for (size_t i = 0; i < apps.count; i++)
        words_format(&sentences, "The app %s has ended.", apps.items[i]);
    if (apps.count > 0)
        words_add(&sentences, "Inspect output to see why, or use launch.");
    AUTO_FREE char *text = words_join(words_list(&sentences), " ");
    return *text ? json_text(text) : NULL;
}

json_t *receiver_describe(const struct window *window)
{
    return window ? JSON_OBJECT({"title", json_text(window->title)},
                                {"class", json_text(window->class_name)})
                  : json_null();
}

void receiver_report(struct receiver *receiver, json_t *result)
{
    AUTO_WINDOWS struct window_list now = {0};
    if (receiver->click_may_move_focus)
        window_list_name(&now, window_focused());
    const struct window *window = now.count > 0 ? now.items : receiver->focused.items;
    JSON_PUT(result, {"window", receiver_describe(window)},
             {"warning", describe_warning(receiver, window != NULL)});
}

void receiver_free(struct receiver *receiver)
{
    window_list_free(&receiver->focused);
    json_decref(receiver->ended);
}

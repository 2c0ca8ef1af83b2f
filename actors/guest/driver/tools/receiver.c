#include "actors/guest/driver/tools/receiver.h"

#include "actors/guest/system/link.h"
#include "actors/guest/x11/question.h"

static struct {
    struct routine routine;
    struct x11_listener listener;
    bool fits_a_click; /* the routine has all that a click will ask */
} asking;

static void on_event(UNUSED void *arg, const xcb_generic_event_t *event)
{
    if (x11_changed_property(event) == x11_atom(ATOM_NET_ACTIVE_WINDOW))
        asking.fits_a_click = false;
}

/* Only a click on another window pays for a wait until the focus has followed. */
static void read_answers(void *arg)
{
    struct receiver *receiver = arg;
    xcb_window_t focused = window_focused();
    window_list_name(&receiver->focused, focused);
    const struct step *press = script_find(receiver->script, STEP_BUTTON_DOWN);
    bool clicks = press && !button_is_wheel(press->button);
    receiver->click_may_move_focus = clicks && window_frame_at_pointer() != window_frame(focused);
    routine_end();
    x11_listen(&asking.listener, on_event, NULL);
    asking.fits_a_click = clicks && focused && !receiver->click_may_move_focus;
    if (receiver->click_may_move_focus)
        script_add(receiver->script, STEP_FENCE);
}

/* The window is named before it gets the input, which may close it. The X server answers in order,
 * so a click need not wait for questions that are all on their way. */
static void note_focus(void *arg, bool last_press)
{
    struct receiver *receiver = arg;
    routine_begin(&asking.routine);
    json_auto_t *answer = link_call("ended", NULL, NULL); /* while the X server answers */
    receiver->ended = json_member(answer, "apps");
    if (last_press && asking.fits_a_click)
        receiver->script->after_release = read_answers;
    else
        read_answers(receiver);
}

void receiver_watch(struct receiver *receiver, struct script *script)
{
    receiver->script = script;
    script->arg = receiver;
    if (script_find(script, STEP_BUTTON_DOWN) || script_find(script, STEP_KEY_DOWN))
        script->before_first_press = note_focus;
    else
        note_focus(receiver, false);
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

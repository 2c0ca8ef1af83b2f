#include "actors/guest/x11/question.h"

static struct {
    struct routine *routine; /* that has begun, and now collects what is really asked */
    struct flight {
        struct question question;
        unsigned sequence;
        bool claimed;
    } sent[ROUTINE_QUESTIONS];
    size_t sent_count;
} current;

static unsigned send_question(struct question question)
{
    switch (question.kind) {
    case QUESTION_FOCUS:
        return xcb_get_input_focus(x11()).sequence;
    case QUESTION_POINTER:
        return xcb_query_pointer(x11(), x11_root()).sequence;
    case QUESTION_TREE:
        return xcb_query_tree(x11(), question.window).sequence;
    default:
        return xcb_get_property(x11(), false, question.window, question.property, XCB_ATOM_ANY, 0,
                                question.words)
            .sequence;
    }
}

static bool is_same(struct question a, struct question b)
{
    return a.kind == b.kind && a.window == b.window && a.property == b.property &&
           a.words == b.words;
}

void *question_ask(struct question question)
{
    if (current.routine && current.routine->count < ROUTINE_QUESTIONS)
        current.routine->questions[current.routine->count++] = question;
    for (size_t i = 0; i < current.sent_count; i++) {
        struct flight *flight = &current.sent[i];
        if (!flight->claimed && is_same(flight->question, question)) {
            flight->claimed = true;
            return x11_reply(flight->sequence);
        }
    }
    return x11_reply(send_question(question));
}

void routine_begin(struct routine *routine)
{
    for (size_t i = 0; i < routine->count; i++)
        current.sent[i] =
            (struct flight){routine->questions[i], send_question(routine->questions[i])};
    xcb_flush(x11());
    current.sent_count = routine->count;
    current.routine = routine;
    routine->count = 0;
}

void routine_end(void)
{
    for (size_t i = 0; i < current.sent_count; i++)
        if (!current.sent[i].claimed)
            xcb_discard_reply(x11(), current.sent[i].sequence);
    current.sent_count = 0;
    current.routine = NULL;
}

/* The questions about windows that every input asks. One answer leads to the next question, and
 * each round trip must wake the X server. But the same are asked nearly every time, so a routine
 * sends last time's questions in one flight. The answers are always new. */
#pragma once

#include "actors/guest/x11/x11.h"

#define ROUTINE_QUESTIONS 24

enum question_kind {
    QUESTION_FOCUS,    /* gives an xcb_get_input_focus_reply_t */
    QUESTION_POINTER,  /* an xcb_query_pointer_reply_t */
    QUESTION_TREE,     /* window: an xcb_query_tree_reply_t */
    QUESTION_PROPERTY, /* window, property, words: an xcb_get_property_reply_t */
};

struct question {
    enum question_kind kind;
    xcb_window_t window;
    xcb_atom_t property;
    uint32_t words; /* of 4 bytes, at most */
};

/* As X11_REPLY. */
#define QUESTION_ASK(...) question_ask((struct question){__VA_ARGS__})
void *question_ask(struct question question);

/* A zeroed one has no questions yet. */
struct routine {
    struct question questions[ROUTINE_QUESTIONS];
    size_t count;
};

/* Between the two, the answers are those of the beginning. Do not return to the loop. */
void routine_begin(struct routine *routine);
void routine_end(void);

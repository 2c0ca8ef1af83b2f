#include "actors/guest/driver/input/fit.h"

#include <locale.h>
#include <wctype.h>

#include "actors/guest/driver/input/focus.h"
#include "actors/guest/driver/input/keysyms.h"
#include "actors/guest/x11/window.h"
#include "actors/runtime/process/process.h"

#define FIRST_WIDE 0x10000 /* the first character that takes two units of UTF-16 */
#define LAST_CHARACTER 0x10ffff
#define BYTE_ORDER_MARK 0xfeff

enum toolkit {
    TOOLKIT_UNASKED,
    TOOLKIT_OLD_GTK,
    TOOLKIT_QT,
    TOOLKIT_JAVA,
    TOOLKIT_OTHER
};

/* Up to 4.8, which is known to compose nothing from a single key. */
static bool has_old_gtk(pid_t pid)
{
    return process_has_library(pid, "libgtk-x11-2") || process_has_library(pid, "libgtk-3") ||
           process_has_library(pid, "libgtk-4.so.1.800");
}

/* Qt and Java may load GTK for its looks. Most texts never need the answer. */
static enum toolkit focused_toolkit(enum toolkit *known)
{
    if (*known != TOOLKIT_UNASKED)
        return *known;
    pid_t pid = window_pid(window_focused());
    if (focus_is_in_java())
        *known = TOOLKIT_JAVA;
    else if (process_has_library(pid, "libQt5Gui") || process_has_library(pid, "libQt6Gui"))
        *known = TOOLKIT_QT;
    else
        *known = has_old_gtk(pid) ? TOOLKIT_OLD_GTK : TOOLKIT_OTHER;
    return *known;
}

/* 0 for another step, and for Latin-1, which every toolkit takes. */
static uint32_t character_of(struct step step)
{
    const uint32_t first = keysym_of_character(0x100), last = keysym_of_character(LAST_CHARACTER);
    bool typed = step.kind == STEP_KEY_DOWN && step.keysym >= first && step.keysym <= last;
    return typed ? step.keysym - first + 0x100 : 0;
}

static bool is_noncharacter(uint32_t character)
{
    return (character >= 0xfdd0 && character <= 0xfdef) || (character & 0xfffe) == 0xfffe;
}

/* X's table of compositions makes two letters of each, for Khmer and Arabic keyboards. */
static bool is_composed(uint32_t character)
{
    return (character >= 0x17fb && character <= 0x17ff) ||
           (character >= 0xfef5 && character <= 0xfefb && character % 2 == 1);
}

static bool is_unassigned(uint32_t character)
{
    static locale_t unicode;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return unicode && !iswprint_l(character, unicode) && !iswcntrl_l(character, unicode);
}

/* NULL if the character arrives. */
static const char *fault_with(uint32_t character, enum toolkit *toolkit)
{
    if (is_noncharacter(character))
        return "which Unicode keeps out of text";
    if (is_composed(character) && focused_toolkit(toolkit) != TOOLKIT_OLD_GTK)
        return "of which this app would make two other characters";
    if (character < FIRST_WIDE && (character == BYTE_ORDER_MARK || is_unassigned(character)) &&
        focused_toolkit(toolkit) == TOOLKIT_QT)
        return "which this app would drop";
    return NULL;
}

/* Java keeps only 16 bits of a key's character, but its texts join the two halves. */
static void halve_wide_characters(struct script *script, size_t from)
{
    struct script halved = {0};
    for (size_t i = from; i < script->count; i++) {
        struct step step = script->steps[i];
        if (character_of(step) >= FIRST_WIDE) {
            uint32_t bits = character_of(step) - FIRST_WIDE;
            script_add(&halved, STEP_KEY_DOWN,
                       .keysym = keysym_of_character(0xd800 + (bits >> 10)));
            script_add(&halved, STEP_KEYS_UP);
            step.keysym = keysym_of_character(0xdc00 + (bits & 0x3ff));
        }
        script_insert(&halved, halved.count, &step, 1);
    }
    script->count = from;
    script_insert(script, from, halved.steps, halved.count);
    script_free(&halved);
}

bool fit_to_focus(struct script *script, size_t from, struct error *err)
{
    enum toolkit toolkit = TOOLKIT_UNASKED;
    bool any_wide = false;
    for (size_t i = from, keys = 0; i < script->count; i++) {
        uint32_t character = character_of(script->steps[i]);
        const char *fault = character ? fault_with(character, &toolkit) : NULL;
        keys += script->steps[i].kind == STEP_KEY_DOWN;
        any_wide |= character >= FIRST_WIDE;
        if (fault)
            return error_set(err, ERROR_UNSUPPORTED,
                             "character %zu is U+%04X, %s, so nothing was typed; leave it out, or "
                             "put the text in a file",
                             keys, character, fault);
    }
    if (any_wide && focus_is_in_java())
        halve_wide_characters(script, from);
    return true;
}

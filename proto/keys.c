#include "proto/keys.h"

#include <ctype.h>
#include <locale.h>
#include <strings.h>
#include <wctype.h>

#include "proto/text.h"

/* Spellings are in lower case, each followed by a space. Most are X's or pyautogui's.
 * Keypad and right-hand keys go by their W3C codes. */
static const struct {
    const char *name, *spellings;
} keys[] = {
    {"Control", "ctrl control control_l ctrl_l ctrlleft controlleft "},
    {"ControlRight", "control_r ctrl_r ctrlright "},
    {"Alt", "option alt_l altleft optionleft "},
    {"AltRight", "alt_r optionright "},
    {"AltGraph", "altgr iso_level3_shift "},
    {"Shift", "shift_l shiftleft "},
    {"ShiftRight", "shift_r "},
    {"Meta", "cmd command super win windows super_l meta_l winleft metaleft "},
    {"MetaRight", "super_r meta_r winright "},
    {"Enter", "return "},
    {"Escape", "esc "},
    {"Tab", ""},
    {"Backspace", "back_space "},
    {"Delete", "del "},
    {"Insert", "ins "},
    {"Home", ""},
    {"End", ""},
    {"PageUp", "page_up pgup prior "},
    {"PageDown", "page_down pgdn next "},
    {"ArrowUp", "up "},
    {"ArrowDown", "down "},
    {"ArrowLeft", "left "},
    {"ArrowRight", "right "},
    {"CapsLock", "caps_lock "},
    {"NumLock", "num_lock "},
    {"ScrollLock", "scroll_lock "},
    {"PrintScreen", "print prtsc prtscr prntscrn "},
    {"ContextMenu", "menu apps "},
    {"AudioVolumeDown", "volumedown xf86audiolowervolume "},
    {"AudioVolumeMute", "volumemute xf86audiomute "},
    {"AudioVolumeUp", "volumeup xf86audioraisevolume "},
    {"MediaPlayPause", "playpause xf86audioplay "},
    {"MediaStop", "stop xf86audiostop "},
    {"MediaTrackNext", "nexttrack xf86audionext "},
    {"MediaTrackPrevious", "prevtrack xf86audioprev "},
    {"BrowserBack", "xf86back "},
    {"BrowserForward", "xf86forward "},
    {"Standby", "sleep "},
    {"NumpadAdd", "kp_add add "},
    {"NumpadSubtract", "kp_subtract subtract "},
    {"NumpadMultiply", "kp_multiply multiply "},
    {"NumpadDivide", "kp_divide divide "},
    {"NumpadDecimal", "kp_decimal decimal "},
    {"NumpadComma", "kp_separator separator "},
    {"NumpadEqual", "kp_equal "},
    {"NumpadEnter", "kp_enter "},
    {"NumpadTab", "kp_tab "},
    {"NumpadSpace", "kp_space "},
    {"NumpadInsert", "kp_insert "},
    {"NumpadDelete", "kp_delete "},
    {"NumpadHome", "kp_home "},
    {"NumpadEnd", "kp_end "},
    {"NumpadBegin", "kp_begin "},
    {"NumpadPageUp", "kp_page_up kp_prior "},
    {"NumpadPageDown", "kp_page_down kp_next "},
    {"NumpadUp", "kp_up "},
    {"NumpadDown", "kp_down "},
    {"NumpadLeft", "kp_left "},
    {"NumpadRight", "kp_right "},
    {"¥", "yen "},
    {" ", "space "},
    {"!", "exclam "},
    {"\"", "quotedbl "},
    {"#", "numbersign "},
    {"$", "dollar "},
    {"%", "percent "},
    {"&", "ampersand "},
    {"'", "apostrophe "},
    {"(", "parenleft "},
    {")", "parenright "},
    {"*", "asterisk "},
    {"+", "plus "},
    {",", "comma "},
    {"-", "minus "},
    {".", "period "},
    {"/", "slash "},
    {":", "colon "},
    {";", "semicolon "},
    {"<", "less "},
    {"=", "equal "},
    {">", "greater "},
    {"?", "question "},
    {"@", "at "},
    {"[", "bracketleft "},
    {"\\", "backslash "},
    {"]", "bracketright "},
    {"^", "asciicircum "},
    {"_", "underscore "},
    {"`", "grave "},
    {"{", "braceleft "},
    {"|", "bar "},
    {"}", "braceright "},
    {"~", "asciitilde "},
};

static const char *find_name(const char *piece)
{
    size_t size = strlen(piece);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcasecmp(keys[i].name, piece) == 0)
            return keys[i].name;
        for (const char *at = keys[i].spellings, *end; (end = strchr(at, ' ')); at = end + 1)
            if ((size_t)(end - at) == size && strncasecmp(at, piece, size) == 0)
                return keys[i].name;
    }
    return NULL;
}

static json_t *translate_piece(const char *piece)
{
    const char *name = find_name(piece);
    if (name || strlen(piece) <= 1)
        return json_text(name ? name : piece);
    AUTO_FREE char *lower = xstrdup(piece);
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (text_matches(lower, "^(kp_|num|numpad)[0-9]$"))
        return json_format("Numpad%s", piece + strlen(piece) - 1);
    if (text_matches(lower, "^f([1-9]|1[0-9]|2[0-4])$"))
        return json_format("F%s", piece + 1);
    return json_text(piece);
}

static bool is_modifier(const char *name)
{
    return text_starts(name, "Control") || text_starts(name, "Alt") || text_starts(name, "Shift") ||
           text_starts(name, "Meta");
}

bool keys_is_placed(const char *name)
{
    return text_starts(name, "Numpad") || (is_modifier(name) && text_ends(name, "Right"));
}

/* The chord that is being read, and how it was spelt. */
struct chord {
    json_t *keys;
    bool has_shift, has_other_key;
    bool capitalised; /* some modifier has a capital */
    bool informal;    /* it is not a list of exact W3C names */
};

static void add_piece(struct chord *chord, const char *bytes, size_t size)
{
    AUTO_FREE char *piece = xstrndup(bytes, size);
    json_t *key = translate_piece(piece);
    const char *name = json_string_value(key);
    chord->informal |= !text_is(name, piece) && !text_is(piece, "Super");
    chord->has_shift |= text_starts(name, "Shift");
    chord->has_other_key |= !is_modifier(name);
    for (const char *letter = piece; is_modifier(name) && *letter; letter++)
        chord->capitalised |= isupper((unsigned char)*letter) != 0;
    json_array_append_new(chord->keys, key);
}

static void lower_letter(json_t *key)
{
    static locale_t unicode;
    uint32_t letter = 0;
    size_t size = json_string_length(key);
    if (size == 0 || utf8_decode(json_string_value(key), size, &letter) != size)
        return;
    if (!unicode && size > 1)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    AUTO_BUF struct buf small = {0};
    utf8_encode(&small, unicode ? towlower_l(letter, unicode) : towlower(letter));
    json_string_set(key, buf_text(&small));
}

/* Menus print Ctrl+S for the plain letter. A capital is meant only where the writer minds case: in
 * ctrl+S, as xdotool has it, and in ["Control", "S"], as a browser does. */
static void end_chord(struct chord *chord, json_t *chords)
{
    if (chord->capitalised && chord->informal && !chord->has_shift)
        for (size_t i = 0; i < json_array_size(chord->keys); i++)
            lower_letter(json_array_get(chord->keys, i));
    json_array_append_new(chords, TAKE(chord->keys));
}

/* A plus sign or a space parts two keys, unless it is where a key must be. */
static void read_item(const char *at, struct chord *chord, json_t *chords)
{
    for (;;) {
        while (at[0] == ' ' && at[1])
            at++;
        const char *end = *at ? at + 1 + strcspn(at + 1, "+ ") : at;
        end += text_is(end, "+");
        add_piece(chord, at, (size_t)(end - at));
        at = end + strspn(end, " ");
        if (!*at)
            return;
        if (*end == ' ' && chord->has_other_key) {
            end_chord(chord, chords);
            *chord = (struct chord){json_array()};
            continue;
        }
        chord->informal = true;
        if (*end == '+' || (text_starts(at, "+ ") && at[1 + strspn(at + 1, " ")]))
            at++;
    }
}

json_t *keys_translate(const json_t *spellings)
{
    json_t *chords = json_array();
    struct chord chord = {json_array()};
    for (size_t i = 0; i < json_array_size(spellings); i++) {
        const char *item = json_string_value(json_array_get(spellings, i));
        read_item(item ? item : "", &chord, chords);
    }
    end_chord(&chord, chords);
    return chords;
}

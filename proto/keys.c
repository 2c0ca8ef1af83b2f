#include "proto/keys.h"

#include <strings.h>

#include "proto/text.h"

/* Spellings are in lower case, each followed by a space. Many are X keysym names. */
static const struct {
    const char *name, *spellings;
} keys[] = {
    {"Control", "ctrl control control_l control_r ctrl_l ctrl_r "},
    {"Alt", "alt option alt_l alt_r "},
    {"AltGraph", "altgr iso_level3_shift "},
    {"Shift", "shift shift_l shift_r "},
    {"Meta", "cmd command meta super win super_l super_r meta_l meta_r "},
    {"Enter", "enter return kp_enter "},
    {"Escape", "esc escape "},
    {"Tab", "tab kp_tab "},
    {"Backspace", "backspace back_space "},
    {"Delete", "delete del kp_delete "},
    {"Insert", "insert ins kp_insert "},
    {"Home", "home kp_home "},
    {"End", "end kp_end "},
    {"PageUp", "pageup page_up pgup prior kp_page_up kp_prior "},
    {"PageDown", "pagedown page_down pgdn next kp_page_down kp_next "},
    {"ArrowUp", "up kp_up "},
    {"ArrowDown", "down kp_down "},
    {"ArrowLeft", "left kp_left "},
    {"ArrowRight", "right kp_right "},
    {"CapsLock", "caps_lock "},
    {"NumLock", "num_lock "},
    {"ScrollLock", "scroll_lock "},
    {"PrintScreen", "print "},
    {"ContextMenu", "menu "},
    {" ", "space kp_space "},
    {"!", "exclam "},
    {"\"", "quotedbl "},
    {"#", "numbersign "},
    {"$", "dollar "},
    {"%", "percent "},
    {"&", "ampersand "},
    {"'", "apostrophe "},
    {"(", "parenleft "},
    {")", "parenright "},
    {"*", "asterisk kp_multiply "},
    {"+", "plus kp_add "},
    {",", "comma "},
    {"-", "minus kp_subtract "},
    {".", "period kp_decimal "},
    {"/", "slash kp_divide "},
    {":", "colon "},
    {";", "semicolon "},
    {"<", "less "},
    {"=", "equal kp_equal "},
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
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        for (const char *at = keys[i].spellings, *end; (end = strchr(at, ' ')); at = end + 1)
            if ((size_t)(end - at) == size && strncasecmp(at, piece, size) == 0)
                return keys[i].name;
    return NULL;
}

static json_t *translate_piece(const char *bytes, size_t size)
{
    AUTO_FREE char *piece = xstrndup(bytes, size);
    const char *name = find_name(piece);
    if (name || size <= 1)
        return json_text(name ? name : piece);
    if (text_matches(piece, "^[Kk][Pp]_[0-9]$"))
        return json_text(piece + strlen("kp_"));
    if (text_matches(piece, "^f([1-9]|1[0-9]|2[0-4])$"))
        piece[0] = 'F';
    return json_text(piece);
}

/* A plus sign parts two keys, unless it is the last character or itself stands for a key. */
static void translate_item(json_t *out, const char *item)
{
    for (const char *plus; *item && (plus = strchr(item + 1, '+')) && plus[1]; item = plus + 1)
        json_array_append_new(out, translate_piece(item, (size_t)(plus - item)));
    json_array_append_new(out, translate_piece(item, strlen(item)));
}

json_t *keys_translate(const json_t *spellings)
{
    json_t *out = json_array();
    for (size_t i = 0; i < json_array_size(spellings); i++) {
        const char *item = json_string_value(json_array_get(spellings, i));
        translate_item(out, item ? item : "");
    }
    return out;
}

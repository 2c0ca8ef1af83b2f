#include "actors/guest/driver/input/keysyms.h"

#include <stdio.h>
#include <strings.h>

#include "proto/text.h"

#define UNICODE_KEYSYMS 0x01000000
#define FUNCTION_KEYS 24

/* A keysym of 0 marks a valid name for which X has no usable key. */
static const struct named_key {
    const char *name;
    uint32_t keysym;
} named_keys[] = {
    {"Enter", XKB_KEY_Return},
    {"Tab", XKB_KEY_Tab},
    {"Control", XKB_KEY_Control_L},
    {"Shift", XKB_KEY_Shift_L},
    {"Alt", XKB_KEY_Alt_L},
    {"Meta", XKB_KEY_Super_L},
    {"Super", XKB_KEY_Super_L},
    {"AltGraph", XKB_KEY_ISO_Level3_Shift},
    {"CapsLock", XKB_KEY_Caps_Lock},
    {"NumLock", XKB_KEY_Num_Lock},
    {"ScrollLock", XKB_KEY_Scroll_Lock},
    {"ArrowDown", XKB_KEY_Down},
    {"ArrowLeft", XKB_KEY_Left},
    {"ArrowRight", XKB_KEY_Right},
    {"ArrowUp", XKB_KEY_Up},
    {"End", XKB_KEY_End},
    {"Home", XKB_KEY_Home},
    {"PageDown", XKB_KEY_Page_Down},
    {"PageUp", XKB_KEY_Page_Up},
    {"Backspace", XKB_KEY_BackSpace},
    {"Clear", XKB_KEY_Clear},
    {"Copy", XKB_KEY_XF86Copy},
    {"CrSel", XKB_KEY_3270_CursorSelect},
    {"Cut", XKB_KEY_XF86Cut},
    {"Delete", XKB_KEY_Delete},
    {"EraseEof", XKB_KEY_3270_EraseEOF},
    {"ExSel", XKB_KEY_3270_ExSelect},
    {"Insert", XKB_KEY_Insert},
    {"Paste", XKB_KEY_XF86Paste},
    {"Redo", XKB_KEY_Redo},
    {"Undo", XKB_KEY_Undo},
    {"Again", XKB_KEY_Redo},
    {"Attn", XKB_KEY_3270_Attn},
    {"Cancel", XKB_KEY_Cancel},
    {"ContextMenu", XKB_KEY_Menu},
    {"Escape", XKB_KEY_Escape},
    {"Execute", XKB_KEY_Execute},
    {"Find", XKB_KEY_Find},
    {"Help", XKB_KEY_Help},
    {"Pause", XKB_KEY_Pause},
    {"Play", XKB_KEY_3270_Play},
    {"Props", XKB_KEY_SunProps},
    {"Select", XKB_KEY_Select},
    {"ZoomIn", XKB_KEY_XF86ZoomIn},
    {"ZoomOut", XKB_KEY_XF86ZoomOut},
    {"BrightnessDown", XKB_KEY_XF86MonBrightnessDown},
    {"BrightnessUp", XKB_KEY_XF86MonBrightnessUp},
    {"Eject", XKB_KEY_XF86Eject},
    {"LogOff", XKB_KEY_XF86LogOff},
    {"Power", XKB_KEY_XF86PowerOff},
    {"PowerOff", XKB_KEY_XF86PowerOff},
    {"PrintScreen", XKB_KEY_Print},
    {"Hibernate", XKB_KEY_XF86Hibernate},
    {"Standby", XKB_KEY_XF86Standby},
    {"WakeUp", XKB_KEY_XF86WakeUp},
    {"AudioVolumeDown", XKB_KEY_XF86AudioLowerVolume},
    {"AudioVolumeMute", XKB_KEY_XF86AudioMute},
    {"AudioVolumeUp", XKB_KEY_XF86AudioRaiseVolume},
    {"MediaPlayPause", XKB_KEY_XF86AudioPlay},
    {"MediaStop", XKB_KEY_XF86AudioStop},
    {"MediaTrackNext", XKB_KEY_XF86AudioNext},
    {"MediaTrackPrevious", XKB_KEY_XF86AudioPrev},
    {"BrowserBack", XKB_KEY_XF86Back},
    {"BrowserFavorites", XKB_KEY_XF86Favorites},
    {"BrowserForward", XKB_KEY_XF86Forward},
    {"BrowserHome", XKB_KEY_XF86HomePage},
    {"BrowserRefresh", XKB_KEY_XF86Reload},
    {"BrowserSearch", XKB_KEY_XF86Search},
    {"BrowserStop", XKB_KEY_XF86Stop},
    {"ControlRight", XKB_KEY_Control_R},
    {"ShiftRight", XKB_KEY_Shift_R},
    {"AltRight", XKB_KEY_Alt_R},
    {"MetaRight", XKB_KEY_Super_R},
    {"Numpad0", XKB_KEY_KP_0},
    {"Numpad1", XKB_KEY_KP_1},
    {"Numpad2", XKB_KEY_KP_2},
    {"Numpad3", XKB_KEY_KP_3},
    {"Numpad4", XKB_KEY_KP_4},
    {"Numpad5", XKB_KEY_KP_5},
    {"Numpad6", XKB_KEY_KP_6},
    {"Numpad7", XKB_KEY_KP_7},
    {"Numpad8", XKB_KEY_KP_8},
    {"Numpad9", XKB_KEY_KP_9},
    {"NumpadAdd", XKB_KEY_KP_Add},
    {"NumpadSubtract", XKB_KEY_KP_Subtract},
    {"NumpadMultiply", XKB_KEY_KP_Multiply},
    {"NumpadDivide", XKB_KEY_KP_Divide},
    {"NumpadDecimal", XKB_KEY_KP_Decimal},
    {"NumpadComma", XKB_KEY_KP_Separator},
    {"NumpadEqual", XKB_KEY_KP_Equal},
    {"NumpadEnter", XKB_KEY_KP_Enter},
    {"NumpadTab", XKB_KEY_KP_Tab},
    {"NumpadSpace", XKB_KEY_KP_Space},
    {"NumpadInsert", XKB_KEY_KP_Insert},
    {"NumpadDelete", XKB_KEY_KP_Delete},
    {"NumpadHome", XKB_KEY_KP_Home},
    {"NumpadEnd", XKB_KEY_KP_End},
    {"NumpadBegin", XKB_KEY_KP_Begin},
    {"NumpadPageUp", XKB_KEY_KP_Page_Up},
    {"NumpadPageDown", XKB_KEY_KP_Page_Down},
    {"NumpadUp", XKB_KEY_KP_Up},
    {"NumpadDown", XKB_KEY_KP_Down},
    {"NumpadLeft", XKB_KEY_KP_Left},
    {"NumpadRight", XKB_KEY_KP_Right},
    {"Accept", 0},
    {"Fn", 0},
    {"FnLock", 0},
    {"Hyper", 0},
    {"Symbol", 0},
    {"SymbolLock", 0},
};

uint32_t keysym_of_character(uint32_t code_point)
{
    if (code_point == '\n')
        return XKB_KEY_Return;
    if (code_point == '\t')
        return XKB_KEY_Tab;
    if (code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0))
        return 0;
    return code_point < 0x100 ? code_point : UNICODE_KEYSYMS + code_point;
}

static uint32_t function_key(const char *name)
{
    for (uint32_t i = 0; i < FUNCTION_KEYS; i++) {
        char spelling[8];
        snprintf(spelling, sizeof(spelling), "F%u", i + 1);
        if (strcasecmp(name, spelling) == 0)
            return XKB_KEY_F1 + i;
    }
    return 0;
}

bool keysym_of_key(const json_t *key, uint32_t *keysym, struct error *err)
{
    const char *name = json_string_value(key);
    size_t size = json_string_length(key);
    if (size == 0 || strlen(name) != size)
        return error_set(err, ERROR_INVALID_ARGUMENT, "a key must be a character or a key's name");
    for (size_t i = 0; i < COUNT_OF(named_keys); i++) {
        if (strcasecmp(name, named_keys[i].name) == 0) {
            *keysym = named_keys[i].keysym;
            return *keysym || error_set(err, ERROR_UNSUPPORTED, "this keyboard has no %s key",
                                        named_keys[i].name);
        }
    }
    uint32_t code_point = 0;
    bool one_character = utf8_decode(name, size, &code_point) == size;
    *keysym = one_character ? keysym_of_character(code_point) : function_key(name);
    return *keysym ||
           error_set(err, ERROR_INVALID_ARGUMENT,
                     "'%.*s' is not a key; give one character or a W3C key name (Control, Shift, "
                     "Alt, Meta, Enter, Escape, Backspace, ArrowUp, PageDown, F5...) for each key",
                     (int)utf8_prefix(name, size, 40), name);
}

bool keysym_is_modifier(uint32_t keysym)
{
    return (keysym >= XKB_KEY_Shift_L && keysym <= XKB_KEY_Hyper_R) ||
           keysym == XKB_KEY_ISO_Level3_Shift;
}

bool keysym_is_alt(uint32_t keysym)
{
    return keysym == XKB_KEY_Alt_L || keysym == XKB_KEY_Alt_R;
}

bool keysym_is_enter(uint32_t keysym)
{
    return keysym == XKB_KEY_Return || keysym == XKB_KEY_KP_Enter;
}

bool keysym_makes_shortcut(uint32_t keysym)
{
    return keysym == XKB_KEY_Control_L || keysym == XKB_KEY_Control_R || keysym_is_alt(keysym) ||
           (keysym >= XKB_KEY_F1 && keysym < XKB_KEY_F1 + FUNCTION_KEYS);
}

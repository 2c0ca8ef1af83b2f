/* Defines `name`, a C string with the text of the file that CMake's carrel_embed() has named. */
#pragma once

#define EMBEDDED_TEXT(name)                                                                        \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" EMBEDDED_PATH                            \
            "\"\n.byte 0\n.popsection");                                                           \
    extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(*-macro-parentheses)  \
                                                                    */

/* carrel-archive pack|unpack: between the archive on descriptor 3 and the folder on descriptor 4.
 * It prints "done" on success, for a parent that cannot have its exit status. */
#include <stdio.h>

#include "actors/runtime/files/archive.h"
#include "proto/text.h"

#define ARCHIVE_FD 3
#define FOLDER_FD 4

int main(int argc, char **argv)
{
    struct error err = {.text = "usage: carrel-archive pack|unpack 3<>ARCHIVE 4<FOLDER"};
    const char *verb = argc == 2 ? argv[1] : "";
    if ((text_is(verb, "pack") && archive_pack(FOLDER_FD, ARCHIVE_FD, "", &err)) ||
        (text_is(verb, "unpack") && archive_unpack(ARCHIVE_FD, FOLDER_FD, &err)))
        return puts("done") < 0;
    fprintf(stderr, "%s\n", err.text);
    return EXIT_FAILURE;
}

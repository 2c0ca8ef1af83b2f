/* carrel-archive: unpacks the archive on descriptor 3 into the folder on descriptor 4. */
#include <stdio.h>

#include "actors/runtime/archive.h"

#define ARCHIVE_FD 3
#define FOLDER_FD 4

int main(void)
{
    struct error err;
    if (archive_unpack(ARCHIVE_FD, FOLDER_FD, &err))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", err.text);
    return EXIT_FAILURE;
}

#include "proto/screen.h"

#include "proto/limits.h"
#include "proto/text.h"

bool screen_parse(const char *text, struct screen *screen)
{
    if (!text_matches(text, "^[0-9]{3,4} ?[xX] ?[0-9]{3,4}$"))
        return false;
    screen->width = (int)strtol(text, NULL, 10);
    screen->height = (int)strtol(strpbrk(text, "xX") + 1, NULL, 10);
    return screen->width >= LIMIT_SCREEN_MIN_WIDTH && screen->height >= LIMIT_SCREEN_MIN_HEIGHT &&
           MAX(screen->width, screen->height) <= LIMIT_SCREEN_SIDE;
}

#include "actors/guest/program.h"

#include "actors/runtime/places.h"

char *guest_program(const char *name)
{
    return places_program(name);
}

#include "actors/guest/init/glx.h"

#include <stdio.h>

#include "proto/text.h"

#define PACKAGE_DATABASE "/var/lib/dpkg/status"

/* Both are starts of names. SDL and GLFW load OpenGL at run time, so they stand for it. */
static const char *const libraries[] = {"libgl1",  "libglx",  "libglu1", "libglew",
                                        "libglfw", "libsdl2", NULL};
static const char *const bystanders[] = {"xvfb",   "xserver-",   "libgl",     "libegl",
                                         "libsdl", "mesa-libga", "x11-utils", NULL};

static bool starts_with_any(const char *text, const char *const *starts)
{
    for (; *starts; starts++)
        if (text_starts(text, *starts))
            return true;
    return false;
}

static bool names_library(const char *line)
{
    for (const char *word = line; (word = strstr(word, " lib")); word++)
        if (starts_with_any(word + 1, libraries))
            return true;
    return false;
}

static bool installed_package_needs_it(void)
{
    FILE *database = fopen(PACKAGE_DATABASE, "re");
    if (!database)
        return true;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    bool bystander = false, needed = false;
    while (!needed && getline(&line, &capacity, database) > 0) {
        if (text_starts(line, "Package: "))
            bystander = starts_with_any(line + strlen("Package: "), bystanders);
        needed = !bystander && text_starts(line, "Depends:") && names_library(line);
    }
    fclose(database);
    return needed;
}

bool glx_needed(const json_t *apps)
{
    size_t index;
    const json_t *app;
    json_array_foreach (apps, index, app) {
        const json_t *install = json_object_get(json_object_get(app, "declaration"), "install");
        const json_t *packages = json_object_get(json_object_get(install, "packages"), "apt");
        for (size_t i = 0; i < json_array_size(packages); i++)
            if (starts_with_any(json_string_value(json_array_get(packages, i)), libraries))
                return true;
    }
    return installed_package_needs_it();
}

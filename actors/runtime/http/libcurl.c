#include "actors/runtime/http/libcurl.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "actors/runtime/loop/log.h"

#define LIBRARY "libcurl.so.4"

struct libcurl curl;

static void *need(void *found)
{
    if (!found) {
        log_line("%s; install libcurl", dlerror());
        exit(EXIT_FAILURE);
    }
    return found;
}

void libcurl_load(void)
{
    void *library = need(dlopen(LIBRARY, RTLD_LAZY));
#define LOOK_UP(name) curl.name = need(dlsym(library, "curl_" #name));
    LIBCURL_FUNCTIONS(LOOK_UP)
}

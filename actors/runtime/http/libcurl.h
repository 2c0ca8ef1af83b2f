/* libcurl, loaded when it is wanted. It brings some 40 other libraries, and loading those before
 * main() would add a tenth to every start of a computer. */
#pragma once

#include <curl/curl.h>

#define LIBCURL_FUNCTIONS(EACH)                                                                    \
    EACH(easy_cleanup)                                                                             \
    EACH(easy_getinfo) EACH(easy_init) EACH(easy_setopt) EACH(easy_strerror) EACH(global_init)     \
        EACH(multi_add_handle) EACH(multi_assign) EACH(multi_info_read) EACH(multi_init)           \
            EACH(multi_remove_handle) EACH(multi_setopt) EACH(multi_socket_action)                 \
                EACH(slist_append) EACH(slist_free_all)

#define LIBCURL_POINTER(name) __typeof__(curl_##name) *(name);

extern struct libcurl {
    LIBCURL_FUNCTIONS(LIBCURL_POINTER)
} curl;

/* Fills `curl`, or ends the process as the loader would. */
void libcurl_load(void);

/* libcurl, loaded when it is wanted. It brings some 40 other libraries, and only a driver that
 * is reached over TCP needs it. */
#pragma once

#include <curl/curl.h>

/* clang-format off */
#define LIBCURL_FUNCTIONS(EACH) \
    EACH(global_init) EACH(slist_append) EACH(slist_free_all) \
    EACH(easy_init) EACH(easy_setopt) EACH(easy_getinfo) EACH(easy_strerror) EACH(easy_cleanup) \
    EACH(multi_init) EACH(multi_setopt) EACH(multi_add_handle) EACH(multi_remove_handle) \
    EACH(multi_assign) EACH(multi_socket_action) EACH(multi_info_read)
/* clang-format on */

#define LIBCURL_POINTER(name) __typeof__(curl_##name) *(name);

extern struct libcurl {
    LIBCURL_FUNCTIONS(LIBCURL_POINTER)
} curl;

/* Fills `curl`, or ends the process as the loader would. */
void libcurl_load(void);

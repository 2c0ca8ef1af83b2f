/* Requests over TCP, by libcurl, which also has TLS and names. */
#include "actors/runtime/http/carrier.h"

#include <unistd.h>

#include "actors/runtime/http/libcurl.h"
#include "actors/runtime/loop/loop.h"
#include "proto/limits.h"

#define KEPT_CONNECTIONS 8L
#define KEPT_CONNECTION_S 86400L

struct transfer {
    struct fetch base;
    CURL *easy;
    struct curl_slist *headers;
};

/* The loop's side of one of libcurl's sockets. */
struct channel {
    struct watch reading, writing;
    int fd;
};

static CURLM *multi;
static struct timer due;
static struct buf sockets; /* all of libcurl's descriptors, the idle ones too */

static void release(struct fetch *fetch)
{
    struct transfer *transfer = (struct transfer *)fetch;
    curl.multi_remove_handle(multi, transfer->easy);
    curl.easy_cleanup(transfer->easy);
    curl.slist_free_all(transfer->headers);
}

static void finish(CURL *easy, CURLcode code)
{
    char *private = NULL;
    long status = 0;
    curl.easy_getinfo(easy, CURLINFO_PRIVATE, &private);
    curl.easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    struct fetch *fetch = (struct fetch *)private;
    if (code == CURLE_OK)
        fetch_succeed(fetch, (int)status);
    else if (code == CURLE_ABORTED_BY_CALLBACK || code == CURLE_GOT_NOTHING)
        fetch_fail(fetch, FETCH_HUNG_UP);
    else
        fetch_fail(fetch, curl.easy_strerror(code));
}

static void drive(curl_socket_t fd, int events)
{
    int count;
    curl.multi_socket_action(multi, fd, events, &count);
    for (const CURLMsg *message; (message = curl.multi_info_read(multi, &count));)
        if (message->msg == CURLMSG_DONE)
            finish(message->easy_handle, message->data.result);
}

static void on_readable(void *channel)
{
    drive(((struct channel *)channel)->fd, CURL_CSELECT_IN);
}

static void on_writable(void *channel)
{
    drive(((struct channel *)channel)->fd, CURL_CSELECT_OUT);
}

static void on_due(UNUSED void *arg)
{
    drive(CURL_SOCKET_TIMEOUT, 0);
}

static int on_socket_change(UNUSED CURL *easy, curl_socket_t fd, int what, UNUSED void *arg,
                            void *known)
{
    struct channel *channel = known ? known : xalloc(sizeof(*channel));
    watch_stop(&channel->reading);
    watch_stop(&channel->writing);
    if (what == CURL_POLL_REMOVE) {
        free(channel);
        return 0;
    }
    channel->fd = fd;
    curl.multi_assign(multi, fd, channel);
    if (what & CURL_POLL_IN)
        watch_start(&channel->reading, fd, EV_READ, on_readable, channel);
    if (what & CURL_POLL_OUT)
        watch_start(&channel->writing, fd, EV_WRITE, on_writable, channel);
    return 0;
}

static int on_timer_change(UNUSED CURLM *owner, long delay_ms, UNUSED void *arg)
{
    if (delay_ms < 0)
        timer_stop(&due);
    else
        timer_start(&due, delay_ms, on_due, NULL);
    return 0;
}

static void prepare(void)
{
    if (multi)
        return;
    libcurl_load();
    curl.global_init(CURL_GLOBAL_DEFAULT);
    multi = xcheck(curl.multi_init());
    curl.multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket_change);
    curl.multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_timer_change);
    curl.multi_setopt(multi, CURLMOPT_MAXCONNECTS, KEPT_CONNECTIONS);
}

static size_t on_body(char *bytes, UNUSED size_t one, size_t size, void *fetch)
{
    return fetch_take_body(fetch, bytes, size) ? size : 0;
}

/* Before 7.83, libcurl keeps no headers. */
static size_t on_header(char *bytes, UNUSED size_t one, size_t size, void *fetch)
{
    AUTO_FREE char *name = xstrndup(bytes, size);
    char *value = name;
    strsep(&value, ":");
    if (value)
        fetch_take_header(fetch, name, value);
    return size;
}

/* libcurl repeats a request whose reused connection ends in silence. That would repeat a click. */
static int on_sending(void *arg, UNUSED char *peer, UNUSED char *local, UNUSED int peer_port,
                      UNUSED int local_port)
{
    struct fetch *fetch = arg;
    bool again = fetch->result.sent;
    fetch->result.sent = true;
    return again ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static int on_socket_opened(UNUSED void *arg, curl_socket_t fd, UNUSED curlsocktype purpose)
{
    buf_add(&sockets, &fd, sizeof(fd));
    return CURL_SOCKOPT_OK;
}

static int close_socket(UNUSED void *arg, curl_socket_t fd)
{
    for (size_t i = 0; i < sockets.size; i += sizeof(fd)) {
        if (memcmp(sockets.data + i, &fd, sizeof(fd)) == 0) {
            memmove(sockets.data + i, sockets.data + sockets.size - sizeof(fd), sizeof(fd));
            buf_truncate(&sockets, sockets.size - sizeof(fd));
        }
    }
    return close(fd);
}

static struct fetch *start(const struct fetch_spec *spec)
{
    prepare();
    struct transfer *transfer = xalloc(sizeof(*transfer));
    CURL *easy = xcheck(curl.easy_init());
    transfer->easy = easy;
    transfer->headers = xcheck(curl.slist_append(NULL, "Expect:"));
    for (const char *const *line = spec->headers; *line; line++)
        transfer->headers = xcheck(curl.slist_append(transfer->headers, *line));

    curl.easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl.easy_setopt(easy, CURLOPT_URL, spec->url);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl.easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl.easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl.easy_setopt(easy, CURLOPT_PROXY, "");
    curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(easy, CURLOPT_CUSTOMREQUEST, spec->verb);
    curl.easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl.easy_setopt(easy, CURLOPT_MAXAGE_CONN, KEPT_CONNECTION_S);
    curl.easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)(128 * KIB));
    curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl.easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl.easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl.easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_sending);
    curl.easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl.easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket_opened);
    curl.easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    if (spec->body)
        curl.easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, spec->body);
    curl.multi_add_handle(multi, easy);
    return &transfer->base;
}

static void hang_up(void)
{
    for (size_t i = 0; i < sockets.size; i += sizeof(int)) {
        int fd;
        memcpy(&fd, sockets.data + i, sizeof(fd));
        shutdown(fd, SHUT_RDWR);
    }
}

const struct carrier tcp_carrier = {start, release, hang_up};

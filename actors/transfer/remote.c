#include "actors/transfer/remote.h"

#include <curl/curl.h>

#include "proto/limits.h"
#include "proto/path.h"
#include "proto/text.h"

#define LIMIT_CALL_MS 120000L
#define LIMIT_DISCARD_MS 2000L
#define LIMIT_REFUSAL_BYTES (16 * KIB)

volatile sig_atomic_t remote_cancelled;

static struct {
    CURL *curl;
    struct curl_slist *headers;
    const char *base_url;
    struct buf *reply;
    size_t reply_limit;
    bool discarding, deaf;
} remote;

static size_t on_data(char *bytes, UNUSED size_t one, size_t size, UNUSED void *arg)
{
    if (remote.reply->size + size > remote.reply_limit)
        return 0;
    buf_add(remote.reply, bytes, size);
    return size;
}

static int on_progress(UNUSED void *arg, UNUSED curl_off_t down_total, UNUSED curl_off_t down,
                       UNUSED curl_off_t up_total, UNUSED curl_off_t up)
{
    return remote_cancelled && !remote.discarding && !remote.deaf;
}

void remote_open(const json_t *order)
{
    AUTO_FREE char *authorization =
        xformat("Authorization: Bearer %s", json_get_text(order, "control_token", ""));
    remote.curl = xcheck(curl_easy_init());
    remote.base_url = json_get_text(order, "base_url", "http://computer");
    remote.headers = curl_slist_append(NULL, authorization);
    remote.headers = curl_slist_append(remote.headers, "Content-Type: application/octet-stream");
    remote.headers = curl_slist_append(remote.headers, "Expect:");
    curl_easy_setopt(remote.curl, CURLOPT_HTTPHEADER, remote.headers);
    curl_easy_setopt(remote.curl, CURLOPT_UNIX_SOCKET_PATH, json_get_text(order, "socket", NULL));
    curl_easy_setopt(remote.curl, CURLOPT_PROXY, "");
    curl_easy_setopt(remote.curl, CURLOPT_BUFFERSIZE, (long)(256 * KIB));
    curl_easy_setopt(remote.curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(remote.curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(remote.curl, CURLOPT_NOPROGRESS, 0L);
}

void remote_close(void)
{
    curl_easy_cleanup(remote.curl);
    curl_slist_free_all(remote.headers);
}

static bool refuse(const struct buf *reply, struct error *err)
{
    json_auto_t *body = json_parse(buf_text(reply), reply->size);
    const json_t *error = json_object_get(body, "error");
    enum error_code code = error_code_named(json_get_text(error, "code", NULL));
    return error_set(err,
                     code == ERROR_INVALID_ARGUMENT ? ERROR_INVALID_REQUEST
                     : code == ERROR_LIMIT_EXCEEDED ? ERROR_RESOURCE
                                                    : ERROR_FAILED,
                     "in the computer, %.1000s",
                     json_get_text(error, "message", "the driver refused"));
}

static CURLcode perform(const struct remote_call *call)
{
    char *path = xcheck(curl_easy_escape(remote.curl, call->path ? call->path : "", 0));
    AUTO_FREE char *url =
        xformat("%s/carrel/files/%s?path=%s", remote.base_url, call->operation, path);
    curl_free(path);
    curl_easy_setopt(remote.curl, CURLOPT_URL, url);
    curl_easy_setopt(remote.curl, CURLOPT_POSTFIELDS, call->body ? call->body : "");
    curl_easy_setopt(remote.curl, CURLOPT_POSTFIELDSIZE, (long)call->body_size);
    curl_easy_setopt(remote.curl, CURLOPT_TIMEOUT_MS,
                     remote.discarding ? LIMIT_DISCARD_MS : LIMIT_CALL_MS);
    return curl_easy_perform(remote.curl);
}

bool remote_call(const struct remote_call *call, struct error *err)
{
    AUTO_BUF struct buf unwanted = {0};
    if (remote_cancelled && !remote.discarding)
        return error_set(err, ERROR_CANCELLED, "it was cancelled");
    remote.deaf = call->deaf;
    remote.reply = call->reply ? call->reply : &unwanted;
    remote.reply_limit = MAX(call->reply_limit, LIMIT_REFUSAL_BYTES);
    buf_truncate(remote.reply, 0);
    CURLcode outcome = perform(call);
    const struct buf *reply = TAKE(remote.reply);
    if (outcome == CURLE_ABORTED_BY_CALLBACK)
        return error_set(err, ERROR_CANCELLED, "it was cancelled");
    if (outcome == CURLE_WRITE_ERROR)
        return error_set(err, ERROR_FAILED, "the computer sent more than was asked for");
    if (outcome != CURLE_OK)
        return error_set(err, ERROR_FAILED, "the computer's driver does not answer (%s)",
                         curl_easy_strerror(outcome));
    long status = 0;
    curl_easy_getinfo(remote.curl, CURLINFO_RESPONSE_CODE, &status);
    return status == 200 || refuse(reply, err);
}

void remote_discard(void)
{
    remote.discarding = true;
    remote_call(&(struct remote_call){.operation = "discard"}, NULL);
    remote.discarding = false;
}

char *remote_path(const char *given)
{
    given += text_is(given, "~") ? 1 : text_starts(given, "~/") ? 2 : 0;
    AUTO_FREE char *whole = xformat("%s/%s", *given == '/' ? "" : COMPUTER_HOME, given);
    return path_absolute(whole);
}

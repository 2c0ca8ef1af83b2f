#include "supervisor/front/http/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "actors/runtime/loop/loop.h"

static SSL_CTX *context;

static bool refuse(const char *option, const char *path, const char *wanted, struct error *err)
{
    unsigned long first = ERR_peek_error();
    const char *cause =
        ERR_SYSTEM_ERROR(first) ? strerror(ERR_GET_REASON(first)) : ERR_reason_error_string(first);
    return error_set(err, ERROR_INVALID_REQUEST, "%s %s cannot be used: %s. It must be %s.", option,
                     path, cause ? cause : "OpenSSL refused it", wanted);
}

bool tls_turn_on(const char *certificate_path, const char *key_path, struct error *err)
{
    context = xcheck(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_default_passwd_cb_userdata(context, ""); /* or it would ask on the terminal */
    if (SSL_CTX_use_certificate_chain_file(context, certificate_path) != 1)
        return refuse("--tls-cert", certificate_path, "a certificate in PEM", err);
    if (SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1)
        return refuse("--tls-key", key_path,
                      "that certificate's key, in PEM and with no passphrase", err);
    return true;
}

bool tls_is_on(void)
{
    return context != NULL;
}

struct bufferevent *tls_accept(int fd)
{
    if (!context)
        return xcheck(bufferevent_socket_new(loop_base(), fd, BEV_OPT_CLOSE_ON_FREE));
    /* Undeferred, a write on this kind of stream can call back into whoever is writing. */
    return xcheck(bufferevent_openssl_socket_new(loop_base(), fd, xcheck(SSL_new(context)),
                                                 BUFFEREVENT_SSL_ACCEPTING,
                                                 BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));
}

void tls_end_output(struct bufferevent *stream)
{
    if (!context)
        return;
    SSL_shutdown(bufferevent_openssl_get_ssl(stream));
    ERR_clear_error();
}

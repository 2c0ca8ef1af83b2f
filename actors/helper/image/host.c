#include "actors/helper/image/host.h"

#include <ctype.h>

#include "actors/helper/image/gate.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/process/job.h"
#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/text.h"

#define QUERY_TIMEOUT_MS 30000
#define LIMIT_HOST_FILE_BYTES (16 * MIB)

/* What the command prints, or "" on a host without apt. */
static char *query(const char *const *argv)
{
    struct job_spec spec = {.child = {.argv = argv, .death_signal = SIGKILL},
                            .timeout_ms = QUERY_TIMEOUT_MS};
    struct job_result result;
    if (!job_run(&spec, &result, NULL))
        return xstrdup("");
    char *text = job_succeeded(&result) ? buf_take(&result.out) : xstrdup("");
    job_result_free(&result);
    return text;
}

const char *host_keyring(void)
{
    return setting_text(CARREL_APT_KEYRING);
}

char *host_install_command(const char *package)
{
    AUTO_FREE char *line = xformat("Package: %s\n", package);
    AUTO_FREE char *found =
        query((const char *const[]){"/usr/bin/apt-cache", "show", package, NULL});
    return strstr(found, line) ? xformat("Run `sudo apt-get install %s`", package) : NULL;
}

struct mirrors {
    char *main, *security;
};

static bool is_from(const struct base *base, const char *list_name)
{
    AUTO_FREE char *path = xformat("/var/lib/apt/lists/%s", list_name);
    AUTO_FREE char *line = xformat("\nOrigin: %s\n", base->origin);
    AUTO_BUF struct buf release = {0};
    return file_read(AT_FDCWD, path, LIMIT_HOST_FILE_BYTES, &release, NULL) &&
           strstr(buf_text(&release), line);
}

/* Any release of the same distribution tells where its archive is. Each line of this listing is
 * 'URL' LIST_NAME SIZE; unlike `apt-get indextargets`, it takes no second to read all packages. */
static void find_mirrors(const struct base *base, struct mirrors *mirrors)
{
    AUTO_FREE char *listing =
        query((const char *const[]){"apt-get", "update", "--print-uris", NULL});
    for (char *rest = listing, *line; (line = strsep(&rest, "\n"));) {
        if (!text_matches(line, "^'https?://[^ ]+/dists/[^/ ]+/InRelease' [^/ ]+ "))
            continue;
        char *url = strsep(&line, " ") + 1;
        *strrchr(url, '/') = '\0';
        char *suite = strrchr(url, '/') + 1;
        *(suite - strlen("dists/")) = '\0';
        char **slot = text_ends(suite, "-security") ? &mirrors->security
                      : strchr(suite, '-')          ? NULL
                                                    : &mirrors->main;
        if (slot && !*slot && is_from(base, strsep(&line, " ")))
            *slot = xstrdup(url);
    }
}

/* auth.conf has no escapes. */
static void add_decoded(struct buf *out, const char *name, const char *text)
{
    buf_format(out, " %s ", name);
    for (; *text; text++) {
        char letter = *text;
        if (letter == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            letter = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
        buf_add(out, &letter, 1);
    }
}

/* Gives the address without its user and password, which go to `auth`. */
static char *split_credentials(const char *url, struct buf *auth)
{
    const char *host = strchr(url, '/') + 2;
    const char *sign = memrchr(host, '@', strcspn(host, "/"));
    if (!sign)
        return xstrdup(url);
    char *bare = xformat("%.*s%s", (int)(host - url), url, sign + 1);
    AUTO_FREE char *both = xstrndup(host, (size_t)(sign - host));
    char *password = both;
    buf_format(auth, "machine %s", bare);
    add_decoded(auth, "login", strsep(&password, ":"));
    add_decoded(auth, "password", password ? password : "");
    buf_add_text(auth, "\n");
    return bare;
}

static void add_source(struct buf *sources, struct buf *auth, const struct base *base,
                       const char *url, const char *pocket)
{
    AUTO_FREE char *bare = split_credentials(url, auth);
    const char *trust = host_keyring() ? "[signed-by=" BUILD_HOST "/keyring.gpg] " : "";
    buf_format(sources, "deb %s%s %s%s %s\n", trust, bare, base->suite, pocket, base->components);
}

static bool write_sources(const struct base *base, struct buf *sources, struct buf *auth,
                          struct error *err)
{
    const char *chosen = setting_text(CARREL_APT_MIRROR);
    if (chosen && !text_matches(chosen, "^https?://[^][:space:][:cntrl:]\"#[]+$"))
        return error_set(err, ERROR_FAILED,
                         "CARREL_APT_MIRROR must be one http:// or https:// address.");
    struct mirrors mirrors = {.main = chosen ? xstrdup(chosen) : NULL};
    if (!chosen)
        find_mirrors(base, &mirrors);
    if (mirrors.main) {
        add_source(sources, auth, base, mirrors.main, "");
        add_source(sources, auth, base, mirrors.main, "-updates");
        if (mirrors.security)
            add_source(sources, auth, base, mirrors.security, "-security");
    }
    free(mirrors.main);
    free(mirrors.security);
    return true;
}

void host_list_mirrors(const struct base *base, struct words *urls)
{
    AUTO_BUF struct buf sources = {0}, auth = {0};
    write_sources(base, &sources, &auth, NULL);
    if (environment_text("PIP_INDEX_URL"))
        buf_add_text(&sources, environment_text("PIP_INDEX_URL"));
    for (char *rest = sources.data, *word; (word = strsep(&rest, " \n"));) {
        AUTO_FREE char *bare =
            text_matches(word, "^https?://") ? split_credentials(word, &auth) : NULL;
        if (bare)
            words_add(urls, bare);
    }
}

/* Settings that name a file or a program of the host cannot be carried over. */
static void write_settings(bool gated, struct buf *conf, struct buf *certificates)
{
    AUTO_FREE char *dump = query((const char *const[]){"apt-config", "dump", "--no-empty", NULL});
    for (char *rest = dump, *line; (line = strsep(&rest, "\n"));) {
        const char *value = line + strcspn(line, "\"");
        if (text_matches(line, "^Acquire::https(::[^ ]+)?::C[Aa]Info \".*\";$")) {
            AUTO_FREE char *path = xstrndup(value + 1, strlen(value) - 3);
            file_read(AT_FDCWD, path, LIMIT_HOST_FILE_BYTES, certificates, NULL);
        } else if (text_matches(line,
                                "^Acquire::(Check-|Force|M..-Valid|Max-Fut|Retries|https?::)") &&
                   !text_starts(value, "\"/") && !(gated && strcasestr(line, "proxy"))) {
            buf_format(conf, "%s\n", line);
        }
    }
    if (gated)
        buf_add_text(conf, "Acquire::http::Pipeline-Depth \"0\";\n");
    buf_add_text(conf, "Dir::Etc::netrc \"" BUILD_HOST "/auth.conf\";\n"
                       "Acquire::https::CaInfo \"" BUILD_HOST "/ca.crt\";\n"
                       "APT::Sandbox::User \"root\";\n"
                       "Debug::NoLocking \"true\";\n");
}

static void add_host_credentials(struct buf *auth)
{
    AUTO_WORDS struct words names = {0};
    file_read(AT_FDCWD, "/etc/apt/auth.conf", LIMIT_HOST_FILE_BYTES, auth, NULL);
    file_list(AT_FDCWD, "/etc/apt/auth.conf.d", &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("/etc/apt/auth.conf.d/%s", names.items[i]);
        buf_add_text(auth, "\n");
        if (text_ends(path, ".conf"))
            file_read(AT_FDCWD, path, LIMIT_HOST_FILE_BYTES, auth, NULL);
    }
}

static void add_host_certificates(struct buf *certificates)
{
    const char *const paths[] = {environment_text("SSL_CERT_FILE"),
                                 "/etc/ssl/certs/ca-certificates.crt",
                                 "/etc/pki/tls/certs/ca-bundle.crt"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        buf_add_text(certificates, "\n");
        if (paths[i])
            file_read(AT_FDCWD, paths[i], LIMIT_HOST_FILE_BYTES, certificates, NULL);
    }
}

bool host_stage(const struct base *base, const struct layer *layer, const char *folder,
                struct error *err)
{
    AUTO_BUF struct buf sources = {0};
    AUTO_BUF struct buf conf = {0};
    AUTO_BUF struct buf auth = {0};
    AUTO_BUF struct buf certificates = {0};
    if (!write_sources(base, &sources, &auth, err) ||
        !file_make_folders(AT_FDCWD, folder, 0755, err))
        return false;
    AUTO_BUF struct buf keys = {0};
    if (host_keyring() && !file_read(AT_FDCWD, host_keyring(), LIMIT_HOST_FILE_BYTES, &keys, err))
        return error_prefix(err, "CARREL_APT_KEYRING");
    write_settings(gate_is_needed(layer), &conf, &certificates);
    add_host_credentials(&auth);
    add_host_certificates(&certificates);
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return file_write(fd, "sources.list", sources.data, sources.size, 0644, err) &&
           file_write(fd, "apt.conf", conf.data, conf.size, 0644, err) &&
           file_write(fd, "auth.conf", auth.data, auth.size, 0644, err) &&
           file_write(fd, "keyring.gpg", keys.data, keys.size, 0644, err) &&
           file_write(fd, "ca.crt", certificates.data, certificates.size, 0644, err);
}

void host_environment(struct words *env)
{
    static const char *const passed[] = {"http_proxy", "https_proxy", "no_proxy", "PIP_INDEX_URL"};
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        AUTO_FREE char *upper = xstrdup(passed[i]);
        for (char *at = upper; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        const char *value = environment_text(environment_text(passed[i]) ? passed[i] : upper);
        if (value)
            words_format(env, "%s=%s", passed[i], value);
    }
    words_add(env, ("PIP_CERT=" BUILD_HOST "/ca.crt"));
}

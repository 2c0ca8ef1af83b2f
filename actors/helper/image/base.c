#include "actors/helper/image/base.h"

#include <strings.h>

#include "actors/runtime/files/release.h"
#include "proto/buf.h"
#include "proto/settings.h"

const struct base bases[] = {
    {
        .name = "ubuntu-24.04",
        .origin = "Ubuntu",
        .suite = "noble",
        .components = "main universe",
        .keyring = "/usr/share/keyrings/ubuntu-archive-keyring.gpg",
        .keyring_package = "ubuntu-keyring",
        .image = "ubuntu:24.04",
    },
    {
        .name = "debian-12",
        .origin = "Debian",
        .suite = "bookworm",
        .components = "main",
        .keyring = "/usr/share/keyrings/debian-archive-keyring.gpg",
        .keyring_package = "debian-archive-keyring",
        .image = "debian:12",
        .needs_usr_merge = true,
    },
    {
        .name = "debian-13",
        .origin = "Debian",
        .suite = "trixie",
        .components = "main",
        .keyring = "/usr/share/keyrings/debian-archive-keyring.gpg",
        .keyring_package = "debian-archive-keyring",
        .image = "debian:13",
    },
};
const size_t base_count = COUNT_OF(bases);

static const struct base *named(const char *name)
{
    for (size_t i = 0; i < base_count; i++)
        if (strcasecmp(bases[i].name, name) == 0)
            return &bases[i];
    return NULL;
}

static const struct base *of_host(void)
{
    AUTO_FREE char *id = release_field("ID"), *version = release_field("VERSION_ID");
    AUTO_FREE char *name = xformat("%s-%s", id ? id : "", version ? version : "");
    const struct base *base = named(name);
    return base ? base : &bases[0];
}

const struct base *base_find(const char *name, struct error *err)
{
    const char *wanted = name ? name : setting_text(CARREL_BASE);
    const struct base *base = wanted ? named(wanted) : of_host();
    if (base)
        return base;
    AUTO_BUF struct buf known = {0};
    for (size_t i = 0; i < base_count; i++)
        buf_format(&known, "%s%s", i ? ", " : "", bases[i].name);
    return error_null(err, ERROR_INVALID_REQUEST,
                      "The base \"%s\" is unknown. Set %s to one of: %s.", wanted,
                      name ? "base" : "CARREL_BASE", known.data);
}

const char *base_architecture(void)
{
#if defined(__x86_64__)
    return "amd64";
#elif defined(__aarch64__)
    return "arm64";
#else
#error "carrel's bases exist for amd64 and arm64 only"
#endif
}

#include "actors/helper/image/rea.h"

#include <sys/stat.h>

#include "actors/helper/image/base.h"
#include "proto/settings.h"
#include "proto/text.h"

#define NODE_VERSION "v24.22.1"

static const struct node_release {
    const char *architecture, *platform, *sha256;
} node_releases[] = {
    {"amd64", "linux-x64", "6c172a9ab6718f7b801fb5a7bd486af2ee5e32758086a04b84fcce2aa77095e6"},
    {"arm64", "linux-arm64", "dbabf7a1cbf947e6059ffad2c27b80041db97dea1e553b62afdee7f13fca336e"},
};

bool rea_read(struct rea *rea, const struct bundle *bundle, struct error *err)
{
    rea->archive = bundle->from_request ? setting_text(REA_BUILD_COMPUTER_REA_ARCHIVE) : NULL;
    if (!rea->archive)
        return true;
    struct stat status;
    if (rea->archive[0] != '/' || stat(rea->archive, &status) < 0 || !S_ISREG(status.st_mode))
        return error_set(err, ERROR_FAILED,
                         "REA_BUILD_COMPUTER_REA_ARCHIVE is \"%s\". Set it to the absolute path of "
                         "REA's archive, or unset it.",
                         rea->archive);
    const struct node_release *node = node_releases;
    while (!text_is(node->architecture, base_architecture()))
        node++;
    const char *site = setting_text(CARREL_NODE_MIRROR);
    const char *sha256 = setting_text(CARREL_NODE_SHA256);
    if (sha256 && !text_matches(sha256, "^[0-9a-f]{64}$"))
        return error_set(err, ERROR_FAILED, "CARREL_NODE_SHA256 must be 64 hexadecimal digits.");
    rea->node_sha256 = sha256 ? sha256 : node->sha256;
    rea->node_name = xformat("node-" NODE_VERSION "-%s", node->platform);
    rea->node_url = xformat("%s/" NODE_VERSION "/%s.tar.xz",
                            site ? site : "https://nodejs.org/dist", rea->node_name);
    return true;
}

void rea_free(struct rea *rea)
{
    free(rea->node_name);
    free(rea->node_url);
}

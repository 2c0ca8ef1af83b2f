/* The environment variables that change what carrel does. */
#pragma once

#include "proto/json.h"

/* Each has its default, and for a number its bounds or for a choice its words. */
/* clang-format off */
#define EACH_SETTING(X) \
    X(CARREL_TOOLS, "all", .choices = "all|drive") \
    X(CARREL_STRUCTURED_CONTENT, "auto", .choices = "auto|always|never") \
    X(CARREL_MAX_COMPUTERS, "64", 1, 4096) \
    X(CARREL_MAX_RESPONSE_BYTES, "10485760", 65536, INT64_MAX) \
    X(REA_MCP_MAX_RESPONSE_BYTES, "10485760", 65536, INT64_MAX) \
    X(CARREL_MAX_RECORDING_BYTES, "1073741824", 1, INT64_MAX) \
    X(CARREL_DISK_MIB, "2048", 16, 1048576) \
    X(CARREL_MEMORY_MIB, "4096", 128, 1048576) \
    X(CARREL_MAX_PROCESSES, "1024", 64, 1000000) \
    X(CARREL_SNAPSHOT_MIB, "8192", 1, 16777216) \
    X(CARREL_BUILD_GRACE_S, "300", 0, 86400) \
    X(CARREL_OWNER_COMPUTERS, "4096", 1, 4096) \
    X(CARREL_OWNER_CONNECTIONS, "512", 1, 65536) \
    X(CARREL_OWNER_FILES_MIB, "4096", 1, 16777216) \
    X(CARREL_DRAIN_S, "20", 0, 86400) \
    X(CARREL_DOWNLOAD_ALLOW, NULL) \
    X(CARREL_CACHE_DIR, "~/.cache/carrel") X(CARREL_STATE_DIR, "~/.local/state/carrel") \
    X(CARREL_RUN_DIR, NULL) X(CARREL_HOST_DIRS, NULL) X(CARREL_CPUS, NULL) \
    X(CARREL_PROVIDER, NULL) X(CARREL_BASE, NULL) X(CARREL_CRIU, NULL) \
    X(CARREL_NETWORK_ALLOW, NULL) X(CARREL_DOCKER_NETWORK, NULL) \
    X(CARREL_APT_MIRROR, NULL) X(CARREL_APT_KEYRING, NULL) \
    X(CARREL_NODE_MIRROR, NULL) X(CARREL_NODE_SHA256, NULL) \
    X(MCP_HOST, "127.0.0.1") X(MCP_PORT, "18765", 0, 65535) /* of a driver that runs alone */ \
    X(REA_AGENT_ENV_COMMAND, NULL) X(REA_DOCKER_COMMAND, NULL) X(REA_BUILD_COMPUTER_REA_ARCHIVE, NULL)
/* clang-format on */

#define SETTING_ID(name, ...) name,
enum setting {
    EACH_SETTING(SETTING_ID) SETTING_COUNT
};

/* Its value, or else its default, which may be NULL. An empty variable counts as unset. */
const char *setting_text(enum setting setting);
bool setting_is_given(enum setting setting);

/* The number, or the index of the choice. */
bool setting_number(enum setting setting, int64_t *value, struct error *err);

/* Every setting's default and bounds, as a new object. */
json_t *settings_describe(void);

/* A variable that is not carrel's own, such as HOME; NULL when it is unset or empty. */
const char *environment_text(const char *variable);

/* The limits that more than one process knows. Users find theirs in docs/reference/limits.md. */
#pragma once

#include <stddef.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define LIMIT_JSON_DEPTH 64
#define LIMIT_REQUEST_BYTES (16 * MIB)

#define DEFAULT_SCREEN_WIDTH 1280
#define DEFAULT_SCREEN_HEIGHT 800
#define LIMIT_SCREEN_MIN_WIDTH 640
#define LIMIT_SCREEN_MIN_HEIGHT 480
#define LIMIT_SCREEN_SIDE 2000

#define LIMIT_LEASE_S 604800
#define LIMIT_REQUEST_KEY_CHARACTERS 256
#define LIMIT_QUEUED_CALLS 1024
#define LIMIT_BATCH_STEPS 64
#define LIMIT_COPY_BYTES GIB
#define LIMIT_SPARSE_BYTES (1024 * GIB)
#define LIMIT_LEFT_OUT 100
#define LIMIT_KEY_FILE_BYTES MIB
#define LIMIT_BUNDLE_BYTES GIB
#define LIMIT_BUNDLE_ENTRIES 100000
#define LIMIT_BUNDLE_DEPTH 64
#define LIMIT_HELPER_LINE_BYTES (64 * KIB)
#define LIMIT_HELPER_TAIL_BYTES (16 * KIB)

#define DEFAULT_SETTLE_MS 2000
#define LIMIT_SETTLE_MS 60000

#define LIMIT_ELEMENTS_MS 5000

/* A recording's segments wait in this folder of the computer's home. */
#define RECORDINGS_FOLDER ".agentenv-recordings"
#define LIMIT_RECORDING_FPS 30
#define LIMIT_RECORDING_S 86400
#define LIMIT_SEGMENT_S 10
#define LIMIT_FETCHED_SEGMENT_BYTES (64 * MIB)

#define DEFAULT_RUN_TIMEOUT_S 60
#define LIMIT_RUN_TIMEOUT_S 3600

/* A start or reset may wait for readiness this long, or a boot app's timeout_s plus the margin. */
#define READY_LEAST_S 180
#define READY_MARGIN_S 30

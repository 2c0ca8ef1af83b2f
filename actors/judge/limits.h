/* What the judge will spend on a file. Past any of these, the checks on that file are undecided. */
#pragma once

#include "proto/limits.h"

#define LIMIT_JUDGED_BYTES (64 * MIB)
#define LIMIT_UNPACKED_BYTES (256 * MIB)
#define LIMIT_PACKING_RATIO 200
#define LIMIT_DENSE_BYTES (16 * MIB) /* what may be packed tighter than that */
#define LIMIT_ZIP_ENTRIES 10000
#define LIMIT_VIEW_DEPTH 500
#define LIMIT_VIEW_VALUES 8000000
#define LIMIT_PICTURE_PIXELS 64000000
#define LIMIT_JUDGE_FILE_S 20
#define LIMIT_JUDGE_MEMORY_BYTES (2 * GIB)

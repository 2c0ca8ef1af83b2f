/* Where things are inside a computer. */
#pragma once

#include "proto/computer.h"

#define LAYOUT_SHARE COMPUTER_GUEST "/share"

#define LAYOUT_USER_RUN "/run/user/1000"
#define LAYOUT_RUN "/run/carrel"
#define LAYOUT_DRIVER_SOCKET LAYOUT_RUN "/driver.sock"

/* Nothing of carrel's lives in the home, which is the user's to empty. */
#define LAYOUT_DRAFT_NOTE LAYOUT_RUN "/draft"
#define LAYOUT_POINTER_NOTE LAYOUT_RUN "/pointer-parked"
#define LAYOUT_DATA LAYOUT_RUN "/share"
#define LAYOUT_LAUNCHERS LAYOUT_DATA "/applications"

/* Both have an entry for each app, by its name. An app's `.agentenv` links to its state. */
#define LAYOUT_STATES "/run/agentenv/state"
#define LAYOUT_MARKS "/run/agentenv/apps"

/* Formats that take an app's name. */
#define LAYOUT_APP_SOCKET LAYOUT_STATES "/%s/server.sock"
#define LAYOUT_APP_FAILURE LAYOUT_STATES "/%s/server.failure"

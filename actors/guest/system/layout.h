/* Where things are inside a computer. */
#pragma once

#define LAYOUT_GUEST "/opt/carrel"
#define LAYOUT_PROGRAM LAYOUT_GUEST "/carrel-guest"
#define LAYOUT_SHARE LAYOUT_GUEST "/share"

#define LAYOUT_HOME "/home/user"
#define LAYOUT_USER_RUN "/run/user/1000"
#define LAYOUT_RUN "/run/carrel"
#define LAYOUT_DRIVER_SOCKET LAYOUT_RUN "/driver.sock"

/* The home as it was at boot: what `changes` compares with, and what a reset goes back to. */
#define LAYOUT_SEED LAYOUT_RUN "/seed"

/* Each of these has one entry for each app, by its name. An app's `.agentenv` links to its state.
 */
#define LAYOUT_APPS "/opt/agentenv/apps"
#define LAYOUT_STATES "/run/agentenv/state"
#define LAYOUT_MARKS "/run/agentenv/apps"

/* Formats that take an app's name. */
#define LAYOUT_APP_SOCKET LAYOUT_STATES "/%s/server.sock"
#define LAYOUT_APP_FAILURE LAYOUT_STATES "/%s/server.failure"

/* Relative to the home. */
#define LAYOUT_LAUNCHERS ".local/share/applications"
#define LAYOUT_LAUNCHER_PREFIX LAYOUT_LAUNCHERS "/agentenv-app-"

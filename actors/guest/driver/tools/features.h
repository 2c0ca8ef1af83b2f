/* The extensions that say what the tools can do, and that change their settings. */
#pragma once

void features_add(void);

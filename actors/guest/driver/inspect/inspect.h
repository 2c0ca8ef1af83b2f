/* Reading the desktop by other means than its pixels: `windows`, `elements` and `clipboard`. */
#pragma once

/* Adds the methods. Nothing else happens until one is called. */
void inspect_open(void);

/* Recording as the protocol has it: computer-recording/v1, and our own `segments`. */
#pragma once

/* Adds the methods. Nothing else happens until one is called. */
void recording_open(void);

/* Reading the screen's pixels. It makes no frame, and the pointer is not drawn. */
#pragma once

#include "actors/guest/driver/screen/picture.h"
#include "proto/error.h"

/* Starts following the screen's size. The X connection must be open. */
void capture_open(void);

int capture_width(void);
int capture_height(void);

/* The whole screen, as BGRX. The pixels are lent until the next capture. The first reads only the
 * rows that were drawn on since the last. */
bool capture_screen(struct picture *picture, struct error *err);
bool capture_screen_afresh(struct picture *picture, struct error *err);

/* Names the latest capture's pixels. A row that is not newer than a serial is as it was then. */
uint64_t capture_serial(void);
bool capture_row_is_newer(int y, uint64_t serial);

/* Reading the screen's pixels. It makes no frame, and the pointer is not drawn. */
#pragma once

#include "actors/guest/driver/screen/picture.h"
#include "proto/error.h"

/* Starts following the screen's size. The X connection must be open. */
void capture_open(void);

int capture_width(void);
int capture_height(void);

/* The whole screen, as BGRX. The pixels are lent until the next capture. */
bool capture_screen(struct picture *picture, struct error *err);

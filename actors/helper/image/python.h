/* The steps that make an app's Python environment. */
#pragma once

#include "actors/helper/image/layer.h"

/* Installs a requirements file of that content into `home`/.venv. */
void python_add(struct layer *layer, const char *app_name, const struct buf *requirements,
                const char *home);

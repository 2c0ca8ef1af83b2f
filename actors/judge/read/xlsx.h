/* The cells of an Excel workbook. */
#pragma once

#include "actors/judge/read/zip.h"

/* Appends to `sheets`. `part` names the workbook's own entry. */
bool xlsx_read(const struct zip *zip, const char *part, json_t *sheets, struct error *err);

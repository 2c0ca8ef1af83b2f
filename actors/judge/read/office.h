/* What an office file says, whichever program wrote it. */
#pragma once

#include "actors/judge/read/zip.h"

/* Sets `meaning` to {sheets or paragraphs, asides, comments, objects}, or leaves it NULL for any
 * other zip. Asides are the paragraphs outside the flow of the text, such as headers. Objects name
 * the pictures and charts. The last three are sorted, since writers differ in their order. */
bool office_read(const struct zip *zip, json_t **meaning, struct error *err);

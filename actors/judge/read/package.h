/* How the parts of an xlsx, docx or pptx file name each other. */
#pragma once

#include "actors/judge/read/zip.h"

/* The entries that a part links to: by each link's id, and by the end of its type, such as
 * "/styles". The part "" is the file itself. */
json_t *package_links(const struct zip *zip, const char *part, struct error *err);

/* The id of the link that an element has, or NULL. */
const char *package_link_id(const char **attributes);

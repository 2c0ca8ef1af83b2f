/* Which distribution this is, from /etc/os-release. */
#pragma once

/* A field such as "ID" or "VERSION_ID", or NULL. The caller frees it. */
char *release_field(const char *name);

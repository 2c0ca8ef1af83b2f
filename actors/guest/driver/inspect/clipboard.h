/* Reading the clipboard's text from the app that owns it, without changing it. */
#pragma once

#include "actors/runtime/http/http_server.h"

/* Answers {text, truncated}, where the text is null if the clipboard holds none. */
void clipboard_serve(struct exchange *exchange, const json_t *params);

/* The computer's apps, as the driver shows them: their cards, the proxy to their servers, and the
 * methods launch, output and tail. A driver that runs alone has no apps. */
#pragma once

#include "actors/guest/protocol/fetch.h"
#include "actors/runtime/http/http_server.h"

#define APPS_PROXY_PATH "/svc/"

/* `list` is init's [{name, declaration}], or NULL. It is kept. */
void apps_open(json_t *list);

size_t apps_count(void);
const char *apps_name(size_t index);

/* Adds every app's `paths`. */
void apps_list_paths(struct words *paths);

/* Posts {wait_ms} to a method of carrel's extension on the app's server. */
struct fetch *apps_ask(const char *name, const char *method, int64_t wait_ms, fetch_done_fn *done,
                       void *arg);

/* Why an app is not ready, from its server's status. The caller frees it. */
char *apps_explain(const json_t *status);

void apps_serve_card(struct exchange *exchange);
void apps_serve_proxy(struct exchange *exchange);

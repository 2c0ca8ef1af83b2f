/* Whether the whole computer is ready: computer-ready/v1, and carrel's wait_ready. */
#pragma once

void readiness_open(void);

/* An app's server has come or gone, or the desktop is drawn. */
void readiness_on_news(void *unused);

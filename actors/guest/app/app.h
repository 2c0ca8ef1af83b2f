/* The one app that this server is for: its declaration, and what init knows of its launches. */
#pragma once

#include "actors/runtime/process/process.h"
#include "proto/json.h"

struct app {
    const char *name;
    json_t *declaration;
    const json_t *launch; /* NULL for an app that has none */
    struct words paths;

    /* As of the last app_refresh(). */
    int launches;
    pid_t pid;
    int64_t clock_ms; /* the last launch, or else the server's start */
    bool scripted;    /* its session scripts have run */
    bool running;     /* some process of some launch lives */
    char failure[48]; /* how the last launch ended, if that was a failure */
};

extern struct app app;

/* `hello` is init's answer. */
bool app_open(const char *name, const json_t *hello, struct error *err);
void app_refresh(void);

/* Starts a copy, and leaves its marks. `arguments`, which may be NULL, are for this copy alone. */
bool app_launch(json_t *arguments, struct error *err);

/* Chooses the processes of its launches, and if asked those of its services. */
void app_choose(struct process_list *list, bool with_services);

/* The pids of the other apps and of their services, as a new array. */
json_t *app_list_others(void);

/* While its services are held, init does not restart them. */
void app_hold_services(bool held);

/* The end of what it has printed, on one line. The caller frees it. */
char *app_last_output(void);

/* A file in its state folder. The caller frees the path. */
char *app_state_path(const char *name);

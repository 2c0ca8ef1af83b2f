/* What one helper is to bring up: its options, and its apps as a checked bundle. */
#pragma once

#include "actors/helper/bundle/bundle.h"
#include "actors/helper/image/base.h"
#include "actors/runtime/files/shelf.h"

struct plan {
    const char *folder; /* the computer's run folder; the bundle is in its "bundle" */
    json_t *given;      /* plan.json */
    const char *provider;
    const struct base *base;
    int width, height;
    bool outbound;
    bool warm, spare, forkable;
    const char *shelf;       /* of its owner's snapshots, if it has an owner */
    struct kept snapshot;    /* of which it is a copy, if any */
    const struct kept *home; /* the snapshot whose files the next boot gets, in place of the seed */
    struct bundle bundle;
    char sandbox_id[13];
    char token[65];
    int renewals; /* how often its sandbox has been replaced */
};

/* Applies the defaults, and renders or copies the bundle into `folder`, which is lent. The plan
 * must be freed after a failure too. */
bool plan_load(struct plan *plan, const char *folder, json_t *given, struct error *err);
void plan_free(struct plan *plan);

/* Holds one of its owner's snapshots, and checks it. Release that after a failure too. */
bool plan_hold_snapshot(const struct plan *plan, const char *id, struct kept *snapshot,
                        struct error *err);

/* Copies what a build or a snapshot needs into another folder, from which another process can take
 * the plan over. It takes `given`, which becomes that plan's own, with further members. */
bool plan_hand_over(const struct plan *plan, const char *folder, json_t *given, struct error *err);
bool plan_take_over(struct plan *plan, const char *folder, struct error *err);

/* The names of the apps, joined by "+". The caller frees it. */
char *plan_environment(const struct plan *plan);
int plan_ready_timeout_s(const struct plan *plan);
bool plan_has_root(const struct plan *plan);

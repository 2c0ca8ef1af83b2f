#include "actors/helper/fork/digest.h"

#include <stdio.h>
#include <unistd.h>

#include <sha2.h>

#include "actors/helper/image/recipe.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/listing.h"
#include "proto/text.h"

static struct digest finish(SHA2_CTX *context)
{
    struct digest digest;
    uint8_t sum[SHA256_DIGEST_LENGTH];
    SHA256Final(sum, context);
    text_hex(digest.text, sum, sizeof(digest.text) / 2);
    return digest;
}

static void mix(SHA2_CTX *context, const char *text)
{
    SHA256Update(context, (const uint8_t *)text, strlen(text) + 1);
}

struct digest digest_text(const char *text)
{
    SHA2_CTX context;
    SHA256Init(&context);
    mix(&context, text);
    return finish(&context);
}

/* A copy's folders have been through two more copyings, so it takes its original's word. */
bool digest_shape(const struct plan *plan, struct digest *digest, struct error *err)
{
    const char *inherited = json_get_text(plan->snapshot.record, "shape", NULL);
    if (inherited) {
        snprintf(digest->text, sizeof(digest->text), "%s", inherited);
        return true;
    }
    struct recipe recipe;
    AUTO_BUF struct buf facts = {0};
    bool made = recipe_make(&recipe, plan, err);
    if (made)
        buf_format(&facts, "%s %s %dx%d", plan->base->name, recipe.layers[recipe.count - 1].key,
                   plan->width, plan->height);
    recipe_free(&recipe);
    for (const struct app *app = plan->bundle.apps; app < plan->bundle.apps + plan->bundle.count;
         app++) {
        AUTO_FREE char *declaration = xcheck(json_dumps(app->declaration, JSON_SORT_KEYS));
        buf_format(&facts, " %s %s", app->name, declaration);
    }
    *digest = digest_text(buf_text(&facts));
    return made;
}

/* A folder or a link that has no recorded time gets that of each start. */
static bool mix_seed(SHA2_CTX *context, const struct app *app, struct error *err)
{
    AUTO_BUF struct buf listing = {0}, timeless = {0};
    size_t size = app->seed_listing_bytes;
    if (pread(app->seed_fd, buf_reserve(&listing, size), size, 0) != (ssize_t)size)
        return error_errno(err, "read the seed");
    buf_commit(&listing, size);
    struct listing_item item;
    for (size_t offset = 0; listing_next(&listing, &offset, &item);) {
        if (item.kind == LISTING_FOLDER || item.kind == LISTING_LINK)
            item.modified = (struct timespec){0};
        listing_add(&timeless, &item);
    }
    SHA256Update(context, (const uint8_t *)buf_text(&timeless), timeless.size);
    uint8_t block[64 * KIB];
    ssize_t got;
    for (off_t at = (off_t)size; (got = pread(app->seed_fd, block, sizeof(block), at)) > 0;
         at += got)
        SHA256Update(context, block, (size_t)got);
    return got == 0 || error_errno(err, "read the seed");
}

bool digest_start(const struct plan *plan, struct digest *digest, struct error *err)
{
    if (!digest_shape(plan, digest, err))
        return false;
    SHA2_CTX context;
    SHA256Init(&context);
    mix(&context, digest->text);
    mix(&context, plan->outbound ? "outbound" : "none");
    mix(&context, plan->snapshot.folder ? plan->snapshot.name : "");
    mix(&context, json_get_text(plan->given, "owner", ""));
    const struct app *app;
    for (size_t i = 0; (app = bundle_seed(&plan->bundle, i)); i++) {
        mix(&context, i < plan->bundle.count ? app->name : "");
        if (app->seed_fd >= 0 && !mix_seed(&context, app, err))
            return false;
    }
    *digest = finish(&context);
    return true;
}

bool digest_fit(const struct provider *provider, struct digest *digest, struct error *err)
{
    AUTO_BUF struct buf facts = {0};
    if (!provider->forks)
        return error_set(err, ERROR_UNAVAILABLE, "only the local provider keeps processes, not %s",
                         provider->name);
    if (!provider->forks->describe_fit(&facts, err))
        return false;
    *digest = digest_text(buf_text(&facts));
    return true;
}

#include "actors/helper/image/snaps.h"

#include "proto/text.h"

#define FOUND "A stub for a snap: "

static const struct stub {
    const char *name;
    const char *in_debian;
} stubs[] = {
    {"chromium", "chromium"},
    {"chromium-browser", "chromium"},
    {"chromium-chromedriver", "chromium-driver"},
    {"firefox", "firefox-esr"},
    {"thunderbird", "thunderbird"},
};

static const struct stub *find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(stubs); i++)
        if (text_is(stubs[i].name, name))
            return &stubs[i];
    return NULL;
}

static bool refuse(const char *name, const struct base *base, struct error *err)
{
    const struct stub *stub = find(name);
    AUTO_FREE char *way_out =
        stub ? xformat("The base debian-13 has the real one, as the package %s", stub->in_debian)
             : xstrdup("Look for the real one in the base debian-13, which has no such stubs, or "
                       "in its maker's apt repository");
    return error_set(err, ERROR_INVALID_REQUEST,
                     "The package %s on %s is only a stub for a snap, and snaps cannot run in a "
                     "computer. %s.",
                     name, base->name, way_out);
}

bool snaps_refuse_known(const struct words *names, const struct base *base, struct error *err)
{
    for (size_t i = 0; text_is(base->origin, "Ubuntu") && i < names->count; i++)
        if (find(names->items[i]))
            return refuse(names->items[i], base, err);
    return true;
}

static bool explain(UNUSED const struct step *step, const struct base *base, const char *log,
                    struct error *err)
{
    AUTO_FREE char *line = text_last_line(log);
    bool found = text_starts(line, FOUND);
    if (found)
        refuse(line + strlen(FOUND), base, err);
    return found;
}

void snaps_add_check(struct layer *layer, const struct words *operands)
{
    struct step *step = layer_step(layer, true, "Checking %s", layer->title);
    step->explain = explain;
    layer_script(layer, step, "snaps.sh");
    words_add_list(&step->argv, words_list(operands));
}

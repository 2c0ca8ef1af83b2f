#include "actors/helper/image/python.h"

#include "proto/text.h"

#define REQUIREMENTS "requirements.txt"
#define CAUSE_BYTES 1600

/* What pip says around a cause, which tells the reader nothing. */
static const char *const framing =
    "^(error: (subprocess-exited-with-error|metadata-generation-failed)|ERROR: Exception:|"
    "ERROR: ResolutionImpossible: for help.*)$";

/* pip's own errors, the sides of a conflict, and the errors in a build's output that it quotes. */
static const char *const telling = "^(ERROR: |error: |The user requested |[^ ]+ [^ ]+ depends on |"
                                   "[A-Za-z_.]*(Error|Exception): |[^ ]+ (fatal )?error: |"
                                   "WARNING: Retrying \\(Retry\\(total=0|Could not fetch URL ).*$";

static void add_line(struct buf *cause, const char *line)
{
    const char *text = text_starts(line, "ERROR: ") ? strchr(line, ' ') + 1 : line;
    AUTO_FREE char *bare = xstrndup(text, strlen(text) - text_ends(text, "."));
    for (char *at; (at = strstr(bare, BUILD_IN "/"));) { /* a folder that the user never sees */
        const char *after = at + strlen(BUILD_IN "/");
        memmove(at, after, strlen(after) + 1);
    }
    if (!strstr(buf_text(cause), bare) && cause->size + strlen(bare) <= CAUSE_BYTES)
        buf_format(cause, "%s%s", cause->size ? "; " : "", bare);
}

/* A build that ends itself with a sentence of its own has that as the last line that pip quotes. */
static bool explain(const struct step *step, const struct base *base, const char *log,
                    struct error *err)
{
    AUTO_FREE char *copy = xstrdup(log);
    AUTO_BUF struct buf cause = {0};
    const char *previous = "";
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " ");
        if (text_is(line, "[end of output]") && *previous)
            add_line(&cause, previous);
        else if (text_matches(line, telling) && !text_matches(line, framing))
            add_line(&cause, line);
        previous = text_starts(line, "note: ") ? "" : *line ? line : previous;
    }
    if (cause.size > 0)
        error_fill(err, ERROR_FAILED, "%s failed on %s: %s.", step->label, base->name, cause.data);
    return cause.size > 0;
}

static void run_gatherer(struct step *step, const char *command)
{
    step->explain = explain;
    words_add(&step->argv, "python3", "-I", "-u", (BUILD_IN "/requirements.py"), command,
              (BUILD_IN "/" REQUIREMENTS));
}

void python_add(struct layer *layer, const char *app_name, const struct buf *requirements,
                const char *home)
{
    buf_add(layer_input(layer, REQUIREMENTS), buf_text(requirements), requirements->size);
    layer_asset(layer, "requirements.py");
    run_gatherer(layer_step(layer, true, "Downloading the requirements of %s", app_name), "fetch");
    run_gatherer(layer_review(layer, "Reading the requirements of %s", app_name), "examine");

    struct step *step = layer_step(layer, false, "Installing the requirements of %s", app_name);
    step->explain = explain;
    layer_script(layer, step, "venv.sh");
    words_add(&step->argv, home, (BUILD_IN "/" REQUIREMENTS));
}

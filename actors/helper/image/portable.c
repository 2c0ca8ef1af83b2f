#include "actors/helper/image/portable.h"

#include "actors/helper/image/packages.h"
#include "proto/app/declaration.h"
#include "proto/text.h"

/* REA's, since the commands in its bundles name it. */
#define APPS_FOLDER "/opt/rea-apps"

#define SCRIPT "portable.sh"
#define TARBALL_ENTRY "tarball.desktop"

bool portable_read(struct portable *portable, const json_t *declaration, struct error *err)
{
    json_auto_t *files = declaration_list_portable(declaration);
    const json_t *file;
    EACH_ITEM (file, files) {
        if (!text_is(json_get_text(file, "architecture", ""), base_architecture()))
            continue;
        char *entry = xstrdup(json_get_text(declaration, "desktop_entry", ""));
        if (text_ends(entry, ".desktop"))
            *strrchr(entry, '.') = '\0';
        *portable = (struct portable){
            json_get_text(file, "url", ""), json_get_text(file, "sha256", ""),
            json_get_text(file, "program", NULL), json_get_text(file, "name", NULL), entry};
        return true;
    }
    file = json_array_get(files, 0);
    return !file ||
           error_set(err, ERROR_INVALID_REQUEST,
                     "The architecture of %s is %s, but this host runs %s. Give the file for %s.",
                     json_get_text(file, "url", ""), json_get_text(file, "architecture", ""),
                     base_architecture(), base_architecture());
}

void portable_free(struct portable *portable)
{
    free(portable->entry);
}

static void write_entry(const struct portable *portable, struct buf *text)
{
    const char *dot = strrchr(portable->entry, '.');
    const char *name = portable->name ? portable->name : dot && dot[1] ? dot + 1 : portable->entry;
    buf_add_text(text, "[Desktop Entry]\nType=Application\nName=");
    for (; *name; name++)
        buf_format(text, "%s%c", *name == '\\' ? "\\" : "", *name);
    buf_format(text, "\nExec=" APPS_FOLDER "/%s/%s %%F\n", portable->entry, portable->program);
}

void portable_add_command(const struct portable *portable, struct layer *layer, const char *staged,
                          const char *file, struct words *command)
{
    layer_asset(layer, SCRIPT);
    words_add(command, "sh");
    words_format(command, "%s/" SCRIPT, staged);
    words_add(command, file);
    words_format(command, APPS_FOLDER "/%s", portable->entry);
    if (!portable->program)
        return;
    write_entry(portable, layer_input(layer, TARBALL_ENTRY));
    words_add(command, portable->program);
    words_format(command, "%s/" TARBALL_ENTRY, staged);
}

void portable_add_steps(const struct portable *portable, struct layer *layer)
{
    packages_fetch(layer, portable->url, portable->sha256);
    AUTO_FREE char *fetched = xformat(BUILD_DOWNLOADS "/%s", portable->sha256);
    struct step *step = layer_step(layer, false, "Unpacking %s", layer->title);
    step->hint =
        portable->program ? "Check its url and program." : "Check its url and desktop_entry.";
    portable_add_command(portable, layer, BUILD_IN, fetched, &step->argv);
}

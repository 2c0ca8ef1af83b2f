/* The role `open`: runs a desktop entry's command with further words. gtk-launch would take an
 * option among them for its own. */
#include <unistd.h>

#include "actors/guest/roles.h"
#include "actors/runtime/files/file.h"
#include "proto/app/entry.h"
#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/text.h"

static bool read_entry(const char *name, struct buf *text, struct error *err)
{
    AUTO_FREE char *folders =
        xformat("%s/.local/share:%s", getenv("HOME"), environment_text("XDG_DATA_DIRS"));
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = xformat("%s/applications/%s%s", folder, name,
                                       text_ends(name, ".desktop") ? "" : ".desktop");
        if (file_exists(AT_FDCWD, path))
            return file_read(AT_FDCWD, path, MIB, text, err);
    }
    return error_set(err, ERROR_FAILED, "there is no desktop entry %s", name);
}

static void add_without_codes(struct words *command, const char *word)
{
    AUTO_BUF struct buf plain = {0};
    for (const char *at = word; *at; at++)
        if (*at != '%' || !at[1] || *++at == '%')
            buf_add(&plain, at, 1);
    if (plain.size > 0 || !*word)
        words_add(command, buf_text(&plain));
}

bool open_main(char **arguments, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    AUTO_WORDS struct words declared = {0}, command = {0};
    if (!read_entry(arguments[0], &text, err) ||
        !entry_read_command(buf_text(&text), &declared, err))
        return error_prefix(err, "cannot open %s", arguments[0]);
    for (size_t i = 0; i < declared.count; i++)
        add_without_codes(&command, declared.items[i]);
    words_add_list(&command, (const char *const *)arguments + 1);
    execvp(command.items[0], command.items);
    return error_errno(err, "run %s", command.items[0]);
}

#include "actors/guest/init/activation.h"

#include <sys/stat.h>
#include <unistd.h>

#include "actors/guest/system/layout.h"
#include "actors/runtime/files/file.h"
#include "proto/text.h"

#define OWN_SERVICES LAYOUT_USER_RUN "/dbus-1/services" /* the first place where the bus looks */
#define SERVICE_SUFFIX ".service"
#define EXEC_KEY "\nExec="

/* It takes the stem of our two files, the mark, and then the service's own command. */
#define WRAPPER "/bin/sh -c 'echo $$ >\"$0.pid\"; exec env \"$@\" >\"$0.out\" 2>&1'"

static const char *const data_folders[] = {"/usr/local/share", "/usr/share"};

struct activation {
    SLIST_ENTRY(activation) link;
    struct program *app;
    char *stem;
    int output_fd;
    struct watch output;
};

static SLIST_HEAD(, activation) activations;

static void on_output(void *arg)
{
    struct activation *activation = arg;
    program_read_output(activation->app, activation->output_fd);
}

static const struct activation *add(struct program *app, const char *name, struct error *err)
{
    struct activation *activation = xalloc(sizeof(*activation));
    *activation = (struct activation){.app = app, .stem = xformat(OWN_SERVICES "/../%s", name)};
    SLIST_INSERT_HEAD(&activations, activation, link);
    AUTO_FREE char *pipe_path = xformat("%s.out", activation->stem);
    /* Open for writing too, so that it never reads as ended. */
    if (mkfifo(pipe_path, 0600) < 0 ||
        (activation->output_fd = open(pipe_path, O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0)
        return error_errno_null(err, "make a pipe for the output of %s", app->name);
    watch_start(&activation->output, activation->output_fd, EV_READ, on_output, activation);
    return activation;
}

/* Of two apps that name one service, the first has it. */
static bool claim(struct program *app, const char *folder, const char *name, struct error *err)
{
    AUTO_FREE char *theirs = xformat("%s/%s" SERVICE_SUFFIX, folder, name);
    AUTO_FREE char *ours = xformat(OWN_SERVICES "/%s" SERVICE_SUFFIX, name);
    AUTO_BUF struct buf original = {0}, text = {0};
    file_read(AT_FDCWD, theirs, 64 * KIB, &original, NULL);
    const char *command = strstr(buf_text(&original), EXEC_KEY);
    if (!command || file_exists(AT_FDCWD, ours))
        return true;
    const struct activation *activation =
        file_make_folders(AT_FDCWD, OWN_SERVICES, 0700, err) ? add(app, name, err) : NULL;
    if (!activation)
        return false;
    command += strlen(EXEC_KEY);
    buf_add(&text, original.data, (size_t)(command - original.data));
    buf_format(&text, WRAPPER " %s " PROCESS_MARK "=%s %s", activation->stem, app->id, command);
    return file_write(AT_FDCWD, ours, text.data, text.size, 0644, err);
}

static bool has_entry(const char *name)
{
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(data_folders); i++) {
        AUTO_FREE char *path = xformat("%s/applications/%s.desktop", data_folders[i], name);
        found |= file_exists(AT_FDCWD, path);
    }
    return found && text_matches(name, "^[A-Za-z0-9._-]+$");
}

bool activation_claim(struct program *app, const json_t *declaration, struct error *err)
{
    AUTO_FREE char *command = words_join(words_list(&app->argv), " ");
    const char *entry = json_get_text(declaration, "desktop_entry", "");
    for (size_t i = 0; i < COUNT_OF(data_folders); i++) {
        AUTO_FREE char *folder = xformat("%s/dbus-1/services", data_folders[i]);
        AUTO_WORDS struct words files = {0};
        file_list(AT_FDCWD, folder, &files, NULL);
        for (size_t k = 0; k < files.count; k++) {
            char *name = files.items[k];
            if (!text_ends(name, SERVICE_SUFFIX))
                continue;
            name[strlen(name) - strlen(SERVICE_SUFFIX)] = '\0';
            if ((strstr(command, name) || strstr(entry, name)) && has_entry(name) &&
                !claim(app, folder, name, err))
                return false;
        }
    }
    return true;
}

struct program *activation_take_end(pid_t pid)
{
    struct activation *activation;
    SLIST_FOREACH (activation, &activations, link) {
        AUTO_FREE char *path = xformat("%s.pid", activation->stem);
        AUTO_BUF struct buf noted = {0};
        if (file_read(AT_FDCWD, path, KIB, &noted, NULL) &&
            strtol(buf_text(&noted), NULL, 10) == pid) {
            unlink(path);
            on_output(activation);
            return activation->app;
        }
    }
    return NULL;
}

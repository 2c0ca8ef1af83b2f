#include "actors/transfer/task/capture.h"

#include <ctype.h>

#include "actors/runtime/files/changes.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree_writer.h"
#include "actors/runtime/files/walk.h"
#include "proto/app/task.h"
#include "proto/capture.h"
#include "proto/computer.h"
#include "proto/text.h"

#define SHORTEST_SHOWN_NAME 3
#define LEAST_QUIET_MS 300
#define QUIET_MARGIN_MS 250

static void keep_line(void *lines, json_t *line)
{
    json_array_append(lines, line);
}

bool capture_open(struct capture *capture, const json_t *order, struct error *err)
{
    *capture = (struct capture){order, json_get_text(order, "folder", ""), .lines = json_array()};
    AUTO_FD int fd = open(capture->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_WORDS struct words apps = {0};
    file_list(fd, "bundle/envs", &apps, NULL);
    AUTO_FREE char *declared = xformat("bundle/envs/%s/app.json", apps.count ? apps.items[0] : "");
    capture->declaration = file_read_json(fd, declared, NULL);
    if (!(capture->state = file_read_json(fd, CAPTURE_STATE, err)))
        return false;
    if (!file_read_json_lines(fd, CAPTURE_STEPS, keep_line, capture->lines, NULL))
        json_decref(TAKE(capture->lines));
    return true;
}

bool capture_store(const struct capture *capture, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/" CAPTURE_STATE, capture->folder);
    return file_write_json(AT_FDCWD, path, capture->state, err);
}

void capture_close(struct capture *capture)
{
    json_decref(capture->state);
    json_decref(capture->lines);
    json_decref(capture->declaration);
}

bool capture_is_of_request(const struct capture *capture)
{
    return json_get_bool(capture->declaration, "from_request");
}

json_t *capture_checkpoints(const struct capture *capture)
{
    return json_object_get(capture->state, "checkpoints");
}

const json_t *capture_find(const struct capture *capture, const char *name)
{
    json_t *checkpoint;
    EACH_ITEM (checkpoint, capture_checkpoints(capture))
        if (text_is(json_get_text(checkpoint, "name", NULL), name))
            break;
    return checkpoint;
}

char *capture_home(const struct capture *capture, const json_t *checkpoint)
{
    return xformat("%s/" CAPTURE_FOLDER "/%s", capture->folder,
                   json_get_text(checkpoint, "name", ""));
}

static int64_t index_of(const json_t *event)
{
    return json_get_int(event, "index", -1);
}

bool capture_is_end(const struct capture *capture, const json_t *checkpoint)
{
    const json_t *seed = capture_find(capture, "seed");
    const char *name = json_get_text(checkpoint, "name", "");
    return seed && index_of(checkpoint) > index_of(seed) &&
           (text_is(name, "end") || text_starts(name, "end-"));
}

static bool is_within(const json_t *line, struct span span)
{
    return index_of(line) > span.after && index_of(line) < index_of(span.end);
}

static const char *action_of(const json_t *line)
{
    return json_get_text(json_object_get(line, "step"), "action", NULL);
}

struct span capture_between(const json_t *base, const json_t *end)
{
    return (struct span){base, end, index_of(base)};
}

struct span capture_whole_span(const struct capture *capture, const json_t *end)
{
    struct span span = capture_between(capture_find(capture, "seed"), end);
    json_t *line;
    EACH_ITEM (line, capture->lines)
        if (is_within(line, span) && text_is(action_of(line), "reset"))
            span.after = index_of(line);
    return span;
}

struct span capture_span(const struct capture *capture, const json_t *end)
{
    struct span span = capture_whole_span(capture, end);
    json_t *earlier;
    EACH_ITEM (earlier, capture_checkpoints(capture))
        if (capture_is_end(capture, earlier) && is_within(earlier, span))
            span = capture_between(earlier, end);
    return span;
}

json_t *capture_steps(const struct capture *capture, struct span span, const char **other)
{
    json_t *steps = json_array(), *line;
    *other = capture->lines ? NULL : "more steps than could be kept";
    EACH_ITEM (line, capture->lines) {
        if (!is_within(line, span))
            continue;
        json_array_append(steps, json_object_get(line, "step"));
        *other = json_get_text(line, "other", *other);
    }
    return steps;
}

static bool is_in_a_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '.';
}

static bool shows(const json_t *window, const char *name)
{
    const char *title = json_get_text(window, "title", "");
    for (const char *at = title; strlen(name) >= SHORTEST_SHOWN_NAME && (at = strstr(at, name));
         at++)
        if ((at == title || !is_in_a_name(at[-1])) && !is_in_a_name(at[strlen(name)]))
            return true;
    return false;
}

bool capture_showed(const struct capture *capture, const json_t *checkpoint, const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    json_t *each;
    EACH_ITEM (each, json_object_get(checkpoint, "windows"))
        if (shows(each, name))
            return true;
    if (checkpoint)
        return false;
    EACH_ITEM (each, capture->lines)
        if (shows(json_object_get(each, "window"), name))
            return true;
    EACH_ITEM (each, capture_checkpoints(capture))
        if (capture_showed(capture, each, path))
            return true;
    return false;
}

/* A step that settles has waited for its effect, which an agent's own step need not do. */
static int64_t delay_us(const struct capture *capture, struct span span, int64_t written_us)
{
    int64_t delay = 0;
    json_t *line;
    EACH_ITEM (line, capture->lines) {
        int64_t began_us = json_get_int(line, "began_us", INT64_MAX);
        if (!is_within(line, span) || began_us > written_us || text_is(action_of(line), "wait"))
            continue;
        bool is_brief = !text_is(action_of(line), "type") && !text_is(action_of(line), "launch");
        delay = written_us - (is_brief ? began_us : json_get_int(line, "ended_us", 0));
    }
    return delay;
}

int64_t capture_quiet_ms(const struct capture *capture, struct span span, const struct words *files)
{
    static const char *const endings[] = {"", "-wal"};
    AUTO_FREE char *before = capture_home(capture, span.base),
                   *after = capture_home(capture, span.end);
    int64_t longest_us = 0;
    for (size_t i = 0; i < files->count * COUNT_OF(endings); i++) {
        const char *file = files->items[i / COUNT_OF(endings)],
                   *ending = endings[i % COUNT_OF(endings)];
        AUTO_FREE char *old = xformat("%s/%s%s", before, file, ending);
        AUTO_FREE char *new = xformat("%s/%s%s", after, file, ending);
        struct stat status;
        if (lstat(new, &status) == 0 && !changes_are_none(old, new))
            longest_us = MAX(longest_us, delay_us(capture, span,
                                                  status.st_mtim.tv_sec * 1000000 +
                                                      status.st_mtim.tv_nsec / 1000));
    }
    int64_t quiet_ms = (2 * longest_us / 1000 + QUIET_MARGIN_MS + 99) / 100 * 100;
    return MIN(MAX(quiet_ms, LEAST_QUIET_MS), LIMIT_QUIET_MS);
}

struct finding {
    const struct capture *capture;
    const json_t *checkpoint;
    json_t *shown;
};

static enum walk_step find_shown(void *arg, const struct walk_entry *entry,
                                 UNUSED struct error *err)
{
    const struct finding *finding = arg;
    if (!task_is_document(entry->path))
        return WALK_SKIP;
    if (S_ISREG(entry->status.st_mode) &&
        capture_showed(finding->capture, finding->checkpoint, entry->path))
        json_array_append_new(finding->shown, json_format(COMPUTER_HOME "/%s", entry->path));
    return WALK_ON;
}

/* Those of the capture's start; or else the one document that the app had open. */
static json_t *choose_arguments(const struct capture *capture, const json_t *checkpoint,
                                const char *home)
{
    json_t *given = json_object_get(capture->state, "arguments");
    if (json_array_size(given) > 0)
        return json_incref(given);
    struct finding finding = {capture, checkpoint, json_array()};
    walk_tree(home, "", find_shown, &finding, NULL);
    if (json_array_size(finding.shown) > 1)
        json_array_clear(finding.shown);
    return finding.shown;
}

bool capture_seed_bundle(const struct capture *capture, const json_t *checkpoint,
                         const struct new_bundle *bundle, const struct words *withheld,
                         struct error *err)
{
    AUTO_FREE char *home = capture_home(capture, checkpoint);
    if (!tree_writer_copy(home, bundle->seed, err) || !bundle_withhold(bundle, withheld, err) ||
        !bundle_settle_seed(bundle, NULL, err))
        return false;
    if (!capture_is_of_request(capture))
        return true;
    json_auto_t *arguments = choose_arguments(capture, checkpoint, bundle->seed);
    json_auto_t *declaration =
        JSON_PUT(json_deep_copy(capture->declaration), JSON_COPY(checkpoint, "paths"));
    return bundle_open_at_boot(declaration, arguments, err) &&
           bundle_write_app(bundle, 0, declaration, err);
}

json_t *capture_opening(const struct capture *capture)
{
    if (capture_is_of_request(capture) || !json_get_bool(capture->state, "launched"))
        return json_array();
    return JSON_ARRAY(
        JSON_OBJECT({"action", json_string("launch")}, JSON_COPY(capture->state, "arguments")));
}

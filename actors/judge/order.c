#include "actors/judge/order.h"

#include "actors/judge/value.h"
#include "proto/app/task_check.h"
#include "proto/text.h"

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

static json_t *serve_view(struct order *order, struct error *err)
{
    const char *file = order->files.items[0];
    struct document *document = folder_document(&order->home, file);
    if (document->shape == SHAPE_ABSENT)
        return error_null(err, ERROR_FAILED, "%s does not exist.", file);
    json_t *result = JSON_OBJECT({"format", json_text(document->format)},
                                 {"view", json_or_null(json_incref(document_view(document)))},
                                 {"compression", document->gzipped ? json_string("gzip") : NULL},
                                 {"error", document->error ? json_text(document->error) : NULL});
    json_object_update(result, document->meaning);
    return result;
}

static const struct op {
    const char *name;
    const char *needs; /* each with a space after it */
    json_t *(*serve)(struct order *order, struct error *err);
} ops[] = {
    {"grade", "task home ", serve_grade},
    {"view", "home file ", serve_view},
    {"compare", "task seed end other files ", serve_compare},
    {"mutate", "task seed end files ", serve_mutate},
    {"draft", "seed end files ", serve_draft},
};

static bool add_file(struct order *order, const json_t *given, struct error *err)
{
    const char *path =
        json_plain_text(json_is_object(given) ? json_object_get(given, "file") : given);
    if (!path || !check_is_path(path))
        return refuse(err, "a file must be a path inside the home, not %s.", SHOWN(given));
    if (!words_contain(&order->files, path))
        words_add(&order->files, path);
    return true;
}

static bool read_files(struct order *order, const struct op *op, struct error *err)
{
    if (name_is_among("file", op->needs))
        return add_file(order, json_object_get(order->given, "file"), err);
    const json_t *files = json_object_get(order->given, "files");
    if (name_is_among("files", op->needs) && !json_is_array(files))
        return refuse(err, "files must be a list.");
    json_t *file;
    EACH_ITEM (file, files)
        if (!add_file(order, file, err))
            return false;
    return true;
}

static bool read_task(struct order *order, struct error *err)
{
    const json_t *task = json_object_get(order->given, "task");
    if (!json_is_object(task))
        return refuse(err, "task must be an object.");
    order->task = task_normalise(task, err);
    order->checks = json_object_get(order->task, "checks");
    return order->task || error_prefix(err, "task");
}

json_t *order_serve(const json_t *given, struct error *err)
{
    const struct op *op = ops;
    while (op < ops + COUNT_OF(ops) && !text_is(json_get_text(given, "op", NULL), op->name))
        op++;
    if (op == ops + COUNT_OF(ops))
        return error_null(err, ERROR_INVALID_REQUEST,
                          "op must be grade, view, compare, mutate or draft.");
    struct order order = {.given = given, .home.unreadable = json_object_get(given, "unreadable")};
    const struct {
        const char *name;
        struct folder *folder;
    } folders[] = {{"home", &order.home}, {"seed", &order.seed}, {"bundle", &order.bundle},
                   {"end", &order.end},   {"twin", &order.twin}, {"other", &order.other}};
    bool is_sound = (!name_is_among("task", op->needs) || read_task(&order, err)) &&
                    read_files(&order, op, err);
    if (is_sound && order.home.unreadable && !json_is_object(order.home.unreadable))
        is_sound = refuse(err, "unreadable must be an object that has a reason for each file.");
    for (size_t i = 0; is_sound && i < COUNT_OF(folders); i++)
        is_sound = folder_open(folders[i].folder, given, folders[i].name,
                               name_is_among(folders[i].name, op->needs), err);
    json_t *result = is_sound ? op->serve(&order, err) : NULL;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        folder_close(folders[i].folder);
    json_decref(order.task);
    words_free(&order.files);
    return result;
}

#include "actors/guest/protocol/data.h"

#include "actors/guest/protocol/extension.h"
#include "actors/guest/protocol/home.h"
#include "actors/guest/protocol/reply.h"
#include "actors/guest/system/link.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/walk.h"
#include "mcp/rpc.h"
#include "proto/base64.h"
#include "proto/text.h"

#define OBJECTS_URI "urn:agentenv:data-objects/v1"

static const struct {
    const char *name, *failure;
} methods[DATA_METHOD_COUNT] = {
    [DATA_ADD] = {"data/add", "add_failed"},
    [DATA_GET] = {"data/get", "get_failed"},
    [DATA_RESET] = {"data/reset", "reset_failed"},
};

json_t *data_operations(size_t count)
{
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(names, json_string(methods[i].name));
    return names;
}

static void free_call(struct data_call *call)
{
    json_decref(call->id);
    json_decref(call->params);
    free(call);
}

static void answer(struct data_call *call, const char *member, json_t *value)
{
    exchange_reply_json(call->exchange, HTTP_OK,
                        JSON_OBJECT({"jsonrpc", json_string("2.0")},
                                    {"id", json_or_null(json_incref(call->id))}, {member, value}));
    free_call(call);
}

static void refuse(struct data_call *call, enum rpc_code code, const char *message, json_t *data)
{
    answer(
        call, "error",
        JSON_OBJECT({"code", json_integer(code)}, {"message", json_text(message)}, {"data", data}));
}

void data_succeed(struct data_call *call)
{
    answer(call, "result", json_object());
}

void data_fail(struct data_call *call, const struct error *err)
{
    if (err->code == ERROR_INVALID_PARAMS)
        refuse(call, RPC_INVALID_PARAMS, "invalid_request",
               JSON_OBJECT({"detail", json_text(err->text)}));
    else
        refuse(call, RPC_FAILED, err->text,
               JSON_OBJECT({"code", json_text(methods[call->method].failure)}));
}

static const json_t *object_of(const json_t *part)
{
    return json_object_get(json_object_get(part, "metadata"), OBJECTS_URI);
}

static bool check_part(const json_t *part, struct error *err)
{
    const json_t *bytes = json_object_get(json_object_get(part, "file"), "bytes");
    json_auto_t *place =
        JSON_ARRAY(json_or_null(json_incref(json_object_get(object_of(part), "path"))));
    if (!text_is(json_get_text(part, "kind", NULL), "file") || !object_of(part))
        return error_set(err, ERROR_INVALID_PARAMS,
                         "each part must be a file, with its path in the metadata " OBJECTS_URI);
    if (!json_is_string(bytes) || json_is_object(json_object_get(object_of(part), "read")))
        return error_set(err, ERROR_INVALID_PARAMS,
                         "read grants and URIs are unsupported: send the content as file.bytes");
    size_t size = json_string_length(bytes);
    if (size % 4 != 0 || base64_span(json_string_value(bytes), size) != size)
        return error_set(err, ERROR_INVALID_PARAMS, "file.bytes is not base64");
    return home_check_paths(place, err);
}

static bool check_params(const struct data_call *call, struct error *err)
{
    const json_t *parts = json_object_get(call->params, "parts");
    const json_t *paths = json_object_get(call->params, "paths");
    if (json_is_object(json_object_get(call->params, "write_namespace")))
        return error_set(err, ERROR_INVALID_PARAMS,
                         "upload grants are unsupported: leave write_namespace out");
    if (paths && !json_is_null(paths) && !json_is_array(paths))
        return error_set(err, ERROR_INVALID_PARAMS, "paths must be a list");
    if (call->method == DATA_ADD && json_array_size(parts) == 0)
        return error_set(err, ERROR_INVALID_PARAMS, "parts must be a list of one or more");
    for (size_t i = 0; call->method == DATA_ADD && i < json_array_size(parts); i++)
        if (!check_part(json_array_get(parts, i), err))
            return error_prefix(err, "parts[%zu]", i);
    return home_check_paths(paths, err);
}

struct data_call *data_accept(struct exchange *exchange, size_t count)
{
    if (!reply_needs_verb(exchange, "POST"))
        return NULL;
    size_t size;
    const char *body = exchange_body(exchange, &size);
    json_auto_t *request = json_parse(body, size);
    const char *name = json_get_text(request, "method", NULL);
    struct data_call *call = xalloc(sizeof(*call));
    call->exchange = exchange;
    call->id = json_incref(json_object_get(request, "id"));
    call->params = json_incref(json_object_get(request, "params"));
    while (call->method < count && !text_is(name, methods[call->method].name))
        call->method++;

    struct error err = {0};
    if (!request) {
        refuse(call, RPC_PARSE_ERROR, "parse error", NULL);
    } else if (!name) {
        refuse(call, RPC_INVALID_REQUEST, "invalid request", NULL);
    } else if (call->method == count) {
        AUTO_FREE char *message = xformat("method not found: %.100s", name);
        refuse(call, RPC_METHOD_NOT_FOUND, message, NULL);
    } else if (!check_params(call, &err)) {
        err.code = ERROR_INVALID_PARAMS;
        data_fail(call, &err);
    } else {
        return call;
    }
    return NULL;
}

void data_list_places(const struct data_call *call, struct words *places)
{
    const json_t *parts = json_object_get(call->params, "parts");
    for (size_t i = 0; i < json_array_size(parts); i++)
        words_add(places, json_get_text(object_of(json_array_get(parts, i)), "path", ""));
}

/* Looks at the longest start of the path that exists, which is where a link could lead away. */
static bool check_inside(const char *root, const char *place, struct error *err)
{
    AUTO_FREE char *home = realpath(root, NULL);
    AUTO_FREE char *path = xformat("%s/%s", root, place);
    AUTO_FREE char *real = realpath(path, NULL);
    for (char *slash; !real && (slash = strrchr(path, '/')); real = realpath(path, NULL))
        *slash = '\0';
    return (home && real && path_within(real, home)) ||
           error_set(err, ERROR_PERMISSION_DENIED, "a link leads %s out of the home", place);
}

static bool write_part(const json_t *part, struct error *err)
{
    const char *place = json_get_text(object_of(part), "path", "");
    const char *text = json_get_text(json_object_get(part, "file"), "bytes", "");
    AUTO_FREE char *path = xformat("%s/%s", places_home(), place);
    AUTO_BUF struct buf content = {0};
    if (!base64_decode(&content, text, strlen(text)))
        return error_set(err, ERROR_INVALID_PARAMS, "the bytes of %s are not base64", place);
    return check_inside(places_home(), place, err) &&
           walk_make_parents(places_home(), place, err) &&
           file_write(AT_FDCWD, path, content.data, content.size, 0644, err);
}

bool data_write_parts(const struct data_call *call, struct error *err)
{
    const json_t *parts = json_object_get(call->params, "parts");
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (!write_part(json_array_get(parts, i), err))
            return false;
    return true;
}

struct gathering {
    const struct words *left_out;
    json_t *seen; /* paths may overlap */
    size_t bytes;
    struct buf reply;
};

/* The part is written out by hand, to keep the content away from jansson. */
static void add_part(struct gathering *all, const char *place, const struct buf *content)
{
    json_auto_t *path = json_text(place);
    json_auto_t *name = json_text(strrchr(place, '/') ? strrchr(place, '/') + 1 : place);
    buf_format(&all->reply, "%s{\"kind\":\"file\",\"metadata\":{\"" OBJECTS_URI "\":{\"path\":",
               json_object_size(all->seen) > 0 ? "," : "");
    json_write(&all->reply, path);
    buf_add_text(&all->reply, "}},\"file\":{\"mimeType\":\"application/octet-stream\",\"name\":");
    json_write(&all->reply, name);
    buf_add_text(&all->reply, ",\"bytes\":\"");
    base64_encode(&all->reply, buf_text(content), content->size);
    buf_add_text(&all->reply, "\"}}");
    json_object_set_new_nocheck(all->seen, place, json_true());
}

static enum walk_step gather(void *arg, const struct walk_entry *entry, struct error *err)
{
    struct gathering *all = arg;
    for (size_t i = 0; i < all->left_out->count; i++)
        if (path_within(entry->path, all->left_out->items[i]))
            return WALK_SKIP;
    if (!S_ISREG(entry->status.st_mode) || json_object_get(all->seen, entry->path))
        return WALK_ON;
    all->bytes += (size_t)entry->status.st_size + strlen(entry->path);
    if (all->bytes > LIMIT_DATA_GET_BYTES) {
        error_fill(err, ERROR_LIMIT_EXCEEDED, "the files are over the limit of %zu MiB for one get",
                   LIMIT_DATA_GET_BYTES / MIB);
        return WALK_FAIL;
    }
    AUTO_BUF struct buf content = {0};
    if (!file_read(AT_FDCWD, entry->full, LIMIT_DATA_GET_BYTES, &content, err))
        return WALK_FAIL;
    add_part(all, entry->path, &content);
    return WALK_ON;
}

void data_send_files(struct data_call *call, const struct words *paths,
                     const struct words *left_out)
{
    json_auto_t *seen = json_object();
    struct gathering all = {.left_out = left_out, .seen = seen};
    buf_add_text(&all.reply, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_write(&all.reply, call->id ? call->id : json_null());
    buf_add_text(&all.reply, ",\"result\":{\"parts\":[");
    struct error err = {0};
    bool gathered = true, paused = false;
    for (size_t i = 0; gathered && i < paths->count; i++) {
        const char *path = paths->items[i], *root = home_root_of(path);
        if (!path_within(path, RECORDINGS_FOLDER)) {
            link_pause(true);
            paused = true;
        }
        gathered = check_inside(root, path, &err) && walk_tree(root, path, gather, &all, &err);
    }
    if (paused)
        link_pause(false);
    if (!gathered) {
        buf_free(&all.reply);
        data_fail(call, &err);
        return;
    }
    buf_add_text(&all.reply, "]}}");
    exchange_reply(call->exchange, HTTP_OK, "application/json", &all.reply);
    free_call(call);
}

static json_t *describe_intake(void)
{
    return JSON_OBJECT({"add", JSON_ARRAY(JSON_OBJECT({"part", json_string("file")},
                                                      {"format", json_string("file-tree")},
                                                      {"load", json_string("additive")}))},
                       {"get", JSON_ARRAY(JSON_OBJECT({"part", json_string("file")},
                                                      {"format", json_string("file-tree")}))});
}

void data_announce(void)
{
    static const struct extension intake = {
        .uri = "urn:agentenv:intake/v1",
        .description = "The data plane takes and gives files, by their paths in the home.",
        .describe = describe_intake,
    };
    extension_add(&intake);
}

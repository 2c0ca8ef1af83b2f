#include "actors/guest/protocol/extension.h"

#include <assert.h>

#include "actors/guest/protocol/reply.h"
#include "proto/text.h"

#define MAX_DESCRIPTORS 32

static const struct extension *extensions[MAX_DESCRIPTORS];
static size_t extension_count;

static const struct {
    const char *schema_name, *noun;
} types[] = {
    [PARAM_TEXT] = {"string", "a string without NUL (U+0000)"},
    [PARAM_INT] = {"integer", "a whole number"},
    [PARAM_NUMBER] = {"number", "a number"},
    [PARAM_BOOL] = {"boolean", "true or false"},
    [PARAM_LIST] = {"array", "a list"},
    [PARAM_OBJECT] = {"object", "an object"},
};

void extension_add(const struct extension *extension)
{
    assert(extension_count < MAX_DESCRIPTORS);
    extensions[extension_count++] = extension;
}

static bool has_type(const json_t *value, enum param_type type)
{
    switch (type) {
    case PARAM_TEXT:
        return json_plain_text(value) != NULL;
    case PARAM_INT:
        return json_is_integer(value);
    case PARAM_NUMBER:
        return json_is_number(value);
    case PARAM_BOOL:
        return json_is_boolean(value);
    case PARAM_LIST:
        return json_is_array(value);
    case PARAM_OBJECT:
        return json_is_object(value);
    }
    return false;
}

static bool has_range(const struct param *param)
{
    return param->least != 0 || param->most != 0;
}

static bool check_value(const struct param *param, const json_t *value, struct error *err)
{
    if (!value)
        return !param->required ||
               error_set(err, ERROR_INVALID_PARAMS, "%s is required", param->name);
    if (!has_type(value, param->type))
        return error_set(err, ERROR_INVALID_ARGUMENT, "%s must be %s", param->name,
                         types[param->type].noun);
    double number = json_number_value(value);
    if (has_range(param) && (number < param->least || number > param->most))
        return error_set(err, ERROR_INVALID_ARGUMENT, "%s must be from %.15g to %.15g", param->name,
                         param->least, param->most);
    return true;
}

bool params_check(const struct param *params, json_t *values, struct error *err)
{
    if (!json_is_object(values))
        return error_set(err, ERROR_INVALID_PARAMS, "the parameters must be a JSON object");
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (values, next, name, value) {
        const struct param *param = params;
        while (param->name && !text_is(param->name, name))
            param++;
        if (!param->name)
            return error_set(err, ERROR_INVALID_PARAMS, "unknown parameter %.100s", name);
        if (json_is_null(value))
            json_object_del(values, name);
    }
    for (const struct param *param = params; param->name; param++)
        if (!check_value(param, json_object_get(values, param->name), err))
            return false;
    return true;
}

static const char *verb_of(const struct method *method)
{
    return method->verb ? method->verb : "POST";
}

/* agentenv's extensions go by their own name in a path, and any other by its vendor's. */
static char *endpoint_of(const struct extension *extension, const struct method *method)
{
    const char *prefix = text_starts(extension->uri, "urn:agentenv:") ? "urn:agentenv:" : "urn:";
    const char *name = extension->uri + strlen(prefix);
    return xformat("/agentenv/ext/%.*s/%s", (int)strcspn(name, ":/"), name, method->name);
}

static void call(const struct method *method, struct exchange *exchange)
{
    if (!reply_needs_verb(exchange, verb_of(method)))
        return;
    size_t size;
    const char *body = exchange_body(exchange, &size);
    json_auto_t *params = size > 0 ? json_parse(body, size) : json_object();
    struct error err = {0};
    if (!params_check(method->params, params, &err))
        reply_error(exchange, &err);
    else if (method->serve)
        method->serve(exchange, params);
    else
        reply_outcome(exchange, method->answer(params, &err), &err);
}

bool extension_route(struct exchange *exchange)
{
    for (size_t i = 0; i < extension_count; i++) {
        for (const struct method *method = extensions[i]->methods; method && method->name;
             method++) {
            AUTO_FREE char *endpoint = endpoint_of(extensions[i], method);
            if (text_is(exchange_path(exchange), endpoint)) {
                call(method, exchange);
                return true;
            }
        }
    }
    return false;
}

json_t *params_describe(const struct param *params)
{
    json_t *properties = json_object();
    json_auto_t *required = json_array();
    for (const struct param *param = params; param->name; param++) {
        json_t *schema = json_pack("{ss}", "type", types[param->type].schema_name);
        if (has_range(param))
            json_object_update_new(
                schema, json_pack("{sfsf}", "minimum", param->least, "maximum", param->most));
        json_object_set_new(properties, param->name, schema);
        if (param->required)
            json_array_append_new(required, json_string(param->name));
    }
    return json_pack("{sssosO*}", "type", "object", "properties", properties, "required",
                     json_array_size(required) > 0 ? required : NULL);
}

/* The object that `parent` holds under that key, made if there is none. */
static json_t *member_object(json_t *parent, const char *key)
{
    if (!json_is_object(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

static void describe(json_t *entry, const struct extension *extension)
{
    if (extension->description)
        json_object_set_new(entry, "description", json_string(extension->description));
    if (extension->describe)
        json_object_update_new(member_object(entry, "params"), extension->describe());
    for (const struct method *method = extension->methods; method && method->name; method++) {
        AUTO_FREE char *endpoint = endpoint_of(extension, method);
        json_object_set_new(member_object(member_object(entry, "params"), "methods"), method->name,
                            json_pack("{ssssso}", "method", verb_of(method), "endpoint", endpoint,
                                      "request", params_describe(method->params)));
    }
}

json_t *extension_describe_all(void)
{
    json_t *list = json_array();
    json_auto_t *by_uri = json_object();
    for (size_t i = 0; i < extension_count; i++) {
        const char *uri = extensions[i]->uri;
        json_t *entry = json_object_get(by_uri, uri);
        if (!entry) {
            entry = json_pack("{sssnsnsn}", "uri", uri, "description", "required", "params");
            json_object_set(by_uri, uri, entry);
            json_array_append_new(list, entry);
        }
        describe(entry, extensions[i]);
    }
    return list;
}

#include "actors/guest/protocol/extension.h"

#include <assert.h>

#include "actors/guest/protocol/reply.h"
#include "proto/text.h"

#define MAX_DESCRIPTORS 32

static struct extension extensions[MAX_DESCRIPTORS];
static size_t extension_count;

void extension_add(const struct extension *extension)
{
    assert(extension_count < MAX_DESCRIPTORS);
    extensions[extension_count++] = *extension;
}

static struct field request_of(const struct method *method)
{
    static const struct field none[1];
    return (struct field){.type = FIELD_OBJECT, .members = method->params ? method->params : none};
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
    json_auto_t *given = size > 0 ? json_parse(body, size) : json_object();
    struct error err = {0};
    const struct field request = request_of(method);
    json_auto_t *params = schema_check(&request, given, SCHEMA_STRICT, NULL, &err);
    if (!params)
        reply_refusal(exchange, json_is_object(given) ? err.code : ERROR_INVALID_PARAMS, "%s",
                      err.text);
    else if (method->serve)
        method->serve(exchange, params);
    else
        reply_outcome(exchange, method->answer(params, &err), &err);
}

bool extension_route(struct exchange *exchange)
{
    for (size_t i = 0; i < extension_count; i++) {
        for (const struct method *method = extensions[i].methods; method && method->name;
             method++) {
            AUTO_FREE char *endpoint = endpoint_of(&extensions[i], method);
            if (text_is(exchange_path(exchange), endpoint)) {
                call(method, exchange);
                return true;
            }
        }
    }
    return false;
}

/* The object that `parent` holds under that key, made if there is none. */
static json_t *member_object(json_t *parent, const char *key)
{
    if (!json_is_object(json_object_get(parent, key)))
        JSON_PUT(parent, {key, json_object()});
    return json_object_get(parent, key);
}

static void describe(json_t *entry, const struct extension *extension)
{
    if (extension->description)
        JSON_PUT(entry, {"description", json_string(extension->description)});
    if (extension->describe)
        json_object_update_new(member_object(entry, "params"), extension->describe());
    for (const struct method *method = extension->methods; method && method->name; method++) {
        AUTO_FREE char *endpoint = endpoint_of(extension, method);
        const struct field request = request_of(method);
        JSON_PUT(member_object(member_object(entry, "params"), "methods"),
                 {method->name, JSON_OBJECT({"method", json_text(verb_of(method))},
                                            {"endpoint", json_text(endpoint)},
                                            {"request", schema_describe(&request)})});
    }
}

json_t *extension_describe_all(void)
{
    json_t *list = json_array();
    json_auto_t *by_uri = json_object();
    for (size_t i = 0; i < extension_count; i++) {
        const char *uri = extensions[i].uri;
        json_t *entry = json_object_get(by_uri, uri);
        if (!entry) {
            entry = JSON_OBJECT({"uri", json_text(uri)}, {"description", json_null()},
                                {"required", json_null()}, {"params", json_null()});
            json_object_set(by_uri, uri, entry);
            json_array_append_new(list, entry);
        }
        describe(entry, &extensions[i]);
    }
    return list;
}

#include "actors/guest/protocol/card.h"

#include "actors/guest/protocol/extension.h"

static json_t *assemble(const char *name, json_t *operations, json_t *tools, json_t *extensions,
                        json_t *children)
{
    json_t *interfaces = tools ? JSON_ARRAY(JSON_OBJECT({"url", json_text(CARD_MCP_PATH)},
                                                        {"transport", json_string("mcp")}))
                               : json_array();
    return JSON_OBJECT({"name", json_text(name)}, {"protocolVersion", json_string("1.0")},
                       {"url", json_text(CARD_DATA_PATH)},
                       {"preferredTransport", json_string("JSONRPC")},
                       {"additionalInterfaces", interfaces},
                       {"capabilities", JSON_OBJECT({"operations", json_or_null(operations)},
                                                    {"tools", json_or_null(tools)},
                                                    {"extensions", json_or_null(extensions)})},
                       {"children_environments", json_or_null(children)});
}

json_t *card_new(const char *name, json_t *operations, json_t *tools, json_t *children)
{
    return assemble(name, operations, tools, extension_describe_all(), children);
}

json_t *card_of_silent_child(const char *name)
{
    json_t *card = assemble(name, NULL, NULL, NULL, NULL);
    card_adopt(card, name);
    return card;
}

static void send_through_proxy(json_t *object, const char *key, const char *name)
{
    const char *path = json_get_text(object, key, NULL);
    if (path)
        JSON_PUT(object, {key, json_format("/svc/%s%s", name, path)});
}

void card_adopt(json_t *card, const char *name)
{
    send_through_proxy(card, "url", name);
    JSON_PUT(card, {"additionalInterfaces", json_array()});
    json_t *extensions = json_object_get(json_object_get(card, "capabilities"), "extensions");
    size_t index;
    const char *op;
    json_t *extension, *method;
    json_array_foreach (extensions, index, extension) {
        json_t *params = json_object_get(extension, "params");
        json_t *methods = json_object_get(params, "methods");
        send_through_proxy(params, "endpoint", name);
        json_object_foreach (methods, op, method)
            send_through_proxy(method, "endpoint", name);
    }
}

#include "actors/computer/ops/app_tools.h"

#include "actors/computer/driver/request.h"
#include "actors/computer/ops/apps.h"
#include "mcp/rpc.h"
#include "proto/text.h"

#define refuse(reply, ...) error_null(&(reply)->err, ERROR_INVALID_REQUEST, __VA_ARGS__)

/* A new list of {app, name, description, input_schema}; or NULL. */
static json_t *gather(const char *wanted, struct reply *reply)
{
    json_auto_t *apps = apps_list("call", reply), *tools = json_array();
    bool is_known = !wanted;
    json_t *app, *tool;
    EACH_ITEM (app, apps) {
        const char *name = json_get_text(app, "name", "");
        const json_t *offers = json_object_get(app, "capabilities");
        if (wanted && !text_is(name, wanted))
            continue;
        is_known = true;
        if (!json_is_array(json_object_get(offers, "extensions")))
            return error_null(
                &reply->err, ERROR_FAILED,
                "The server of the app %.64s does not answer, so its tools are unknown. Try again.",
                name);
        EACH_ITEM (tool, json_object_get(offers, "tools"))
            json_array_append_new(tools,
                                  JSON_OBJECT({"app", json_text(name)}, JSON_COPY(tool, "name"),
                                              JSON_COPY(tool, "description"),
                                              {"input_schema", json_member(tool, "inputSchema")}));
    }
    if (apps && !is_known)
        return refuse(reply, "This computer has no app %.64s. Leave app out, to have them all.",
                      wanted);
    return apps ? json_incref(tools) : NULL;
}

bool app_tools_list(const char *app, struct reply *reply)
{
    return json_object_set_new(reply->result, "tools", gather(app, reply)) == 0;
}

/* The name of the one app that has the tool, as a new object; or NULL. */
static json_t *find_owner(const json_t *sent, struct reply *reply)
{
    json_auto_t *tools = gather(json_get_text(sent, "app", NULL), reply);
    const char *name = json_get_text(sent, "name", "");
    AUTO_WORDS struct words names = {0}, owners = {0};
    json_t *tool;
    EACH_ITEM (tool, tools) {
        words_add(&names, json_get_text(tool, "name", ""));
        if (text_is(json_get_text(tool, "name", NULL), name))
            words_add(&owners, json_get_text(tool, "app", ""));
    }
    AUTO_FREE char *listed = words_join(words_list(owners.count ? &owners : &names), ", ");
    if (owners.count > 1)
        return refuse(reply, "Several apps have the tool %s: %s. Say which with app.", name,
                      listed);
    if (tools && owners.count == 0)
        return refuse(reply, "There is no tool %.64s. %s%s.", name,
                      names.count ? "There are: " : "A bundle declares its apps' tools in app.json",
                      listed);
    return tools ? JSON_OBJECT({"name", json_text(owners.items[0])}) : NULL;
}

/* The published schema has a list here, for a launch. So a client may send the object as one. */
static json_t *unwrap(json_t *given)
{
    json_t *value = json_array_size(given) == 1 ? json_array_get(given, 0) : given;
    if (!value || json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0))
        return json_object();
    return json_is_string(value) ? json_parse(json_string_value(value), json_string_length(value))
                                 : json_incref(value);
}

json_t *app_tools_call(const json_t *sent, struct reply *reply)
{
    json_auto_t *arguments = unwrap(json_object_get(sent, "arguments"));
    reply_set_applied(reply, "no");
    if (!json_is_object(arguments))
        return refuse(reply,
                      "The arguments of a tool must be an object, as its input_schema says.");
    json_auto_t *owner = find_owner(sent, reply), *id = json_integer(1);
    if (!owner)
        return NULL;
    AUTO_FREE char *path = apps_mcp_path(owner);
    json_auto_t *request =
        rpc_request(id, "tools/call",
                    JSON_OBJECT(JSON_COPY(sent, "name"), {"arguments", json_incref(arguments)}));
    AUTO_RESPONSE struct response response = {0};
    if (!request_make("tool", &(struct request_spec){.path = path, .body = request}, &response,
                      reply))
        return NULL;
    const json_t *result = json_object_get(response.body, "result");
    const char *said =
        json_get_text(json_array_get(json_object_get(result, "content"), 0), "text", "");
    json_t *output = json_get_bool(result, "isError") ? NULL : json_parse(said, strlen(said));
    if (!output) {
        bool began = !text_is(
            json_get_text(json_object_get(result, "structuredContent"), "applied", ""), "no");
        reply_set_applied(reply, began ? "unknown" : "no");
        return error_null(&reply->err, began ? ERROR_FAILED : ERROR_INVALID_REQUEST,
                          "The tool %s failed: %.1000s.", json_get_text(sent, "name", ""), said);
    }
    json_object_del(reply->details, "applied");
    return apps_add_picture(JSON_OBJECT({"app", json_member(owner, "name")},
                                        JSON_COPY(sent, "name"), {"output", output}),
                            sent, reply);
}

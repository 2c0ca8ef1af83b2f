#include "actors/computer/driver/driver.h"
#include "actors/computer/driver/request.h"
#include "actors/computer/ready.h"

static bool ask_readiness(int64_t hold_ms, struct response *response)
{
    json_auto_t *held = JSON_OBJECT({"timeout_ms", json_integer(hold_ms)});
    return connection_ask(&(struct request_spec){.path = CARREL_OP("wait_ready"),
                                                 .body = held,
                                                 .timeout_ms = LIMIT_STATUS_MS},
                          response);
}

static bool launch(json_t *arguments, struct response *response, struct reply *reply)
{
    json_auto_t *sent = JSON_OBJECT(JSON_COPY(arguments, "app"), JSON_COPY(arguments, "arguments"));
    const struct request_spec spec = {.path = CARREL_OP("launch"),
                                      .body = sent,
                                      .timeout_ms = ready_limit_ms() + LIMIT_DRIVER_CALL_MS};
    return request_make("launch", &spec, response, reply);
}

static void release_input(int64_t timeout_ms)
{
    connection_tell((struct request_spec){.path = CARREL_OP("release"), .timeout_ms = timeout_ms});
}

static void drop_clipboard(void)
{
    connection_tell((struct request_spec){.path = CARREL_OP("drop_clipboard")});
}

static int64_t weigh_jpeg(int quality)
{
    json_auto_t *asked = JSON_OBJECT({"quality", json_integer(quality)});
    AUTO_RESPONSE struct response response = {0};
    connection_ask(&(struct request_spec){.path = CARREL_OP("weigh"), .body = asked}, &response);
    return json_get_int(response.body, "bytes", 0);
}

static struct request_spec plan_look(json_t *arguments)
{
    return (struct request_spec){.path = CARREL_OP("look"), .body = arguments, .has_image = true};
}

static void read_look(struct response *response, struct reply *reply)
{
    json_auto_t *blocks = JSON_ARRAY(JSON_OBJECT(
        {"type", json_string("image")},
        {"mimeType", json_string(json_get_text(response->body, "mime_type", "image/png"))},
        {"data", json_integer((json_int_t)response->images.size)}));
    if (response->images.size > 0)
        reply_add_content(reply, blocks, &response->images);
    json_object_del(response->body, "data");
}

const struct driver own_driver = {
    .abilities = ABILITY_ALL,
    .ask_readiness = ask_readiness,
    .launch = launch,
    .release_input = release_input,
    .drop_clipboard = drop_clipboard,
    .weigh_jpeg = weigh_jpeg,
    .plan_look = plan_look,
    .read_look = read_look,
};

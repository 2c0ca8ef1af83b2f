#include "actors/computer/driver/request.h"

#include "actors/computer/action_log.h"
#include "actors/computer/await.h"
#include "actors/computer/driver/driver.h"
#include "actors/computer/helper.h"
#include "actors/computer/journal.h"
#include "proto/text.h"

/* Some clients refuse a result of over 1 MB. The rest is room for the text beside the images. */
#define LIMIT_DEFAULT_IMAGE_BYTES 980000

/* Says what went wrong on the way to the driver, or what a route refused. */
static bool explain(const char *what, const struct response *response, struct reply *reply)
{
    const struct error_kind *kind = error_kind(response->err.code);
    bool refused = response->status / 100 == 4 && !kind->category;
    reply_set_applied(reply, response->sent && !refused ? "unknown" : "no");
    if (await_interrupted(&reply->err))
        return false;
    if (refused)
        return error_set(&reply->err, ERROR_INVALID_REQUEST, "The computer refused the %s: %s: %s",
                         what, kind->name, response->err.text);
    return error_set(&reply->err, ERROR_FAILED,
                     "The %s failed in the computer's driver: %s. Take a screenshot to see where "
                     "things stand; if that fails too, close the computer and start another.",
                     what, response->err.text);
}

static bool pass_on_refusal(const char *what, const json_t *result, struct reply *reply)
{
    AUTO_BUF struct buf text = {0};
    const json_t *blocks = json_object_get(result, "content");
    for (size_t i = 0; i < json_array_size(blocks); i++)
        buf_format(&text, " %s", json_get_text(json_array_get(blocks, i), "text", ""));
    const json_t *fields = json_object_get(result, "structuredContent");
    const char *code = json_get_text(fields, "code", NULL);
    if (code)
        JSON_PUT(reply->details, {"driver_code", json_format("%.64s", code)});
    reply_set_applied(reply,
                      text_is(json_get_text(fields, "applied", "no"), "no") ? "no" : "unknown");
    return error_set(&reply->err, ERROR_INVALID_REQUEST, "The computer refused the %s:%s", what,
                     buf_text(&text));
}

bool request_make(const char *what, const struct request_spec *spec, struct response *response,
                  struct reply *reply)
{
    if (!connection_greet(0, &response->err) || !connection_ask(spec, response)) {
        journal->input_in_doubt |= spec->tool && response->sent;
        return explain(what, response, reply);
    }
    return !spec->tool || !json_get_bool(response->body, "isError") ||
           pass_on_refusal(what, response->body, reply);
}

bool request_greet(const char *what, struct reply *reply)
{
    AUTO_RESPONSE struct response response = {0};
    return connection_greet(0, &response.err) || explain(what, &response, reply);
}

bool request_needs(enum ability ability, bool may_wait, struct reply *reply)
{
    if (ability && may_wait && !request_greet("call", reply))
        return false;
    enum ability lacking = ability & ~driver->abilities;
    return !lacking ||
           error_set(&reply->err, ERROR_UNAVAILABLE,
                     "This computer's driver, on the provider %s, has no %s. Start the computer on "
                     "local or docker for that.",
                     json_get_text(helper_address(), "provider", "in use"), ability_name(lacking));
}

/* The result's own fields for a screenshot, and its member for any other tool. */
static json_t *frame_of(json_t *structured)
{
    json_t *nested = json_object_get(structured, "frame");
    return nested ? nested : structured;
}

static size_t find_image(const json_t *blocks)
{
    size_t at = 0;
    while (at < json_array_size(blocks) && outcome_image_size(json_array_get(blocks, at)) == 0)
        at++;
    return at;
}

/* A crop of the whole frame is how the protocol gives the same pixels again. A zoom makes no frame,
 * and is taken anew. */
static bool ask_for_jpeg(const json_t *frame, const json_t *asked, int quality,
                         struct response *jpeg)
{
    bool is_zoom = json_object_get(frame, "screen_region");
    json_auto_t *arguments =
        is_zoom ? json_deep_copy(asked)
                : JSON_OBJECT(JSON_COPY(frame, "frame_id"), {"space", json_string("frame")},
                              {"region", JSON_ARRAY(json_integer(0), json_integer(0),
                                                    json_member(frame, "width"),
                                                    json_member(frame, "height"))});
    JSON_PUT(arguments, {"format", json_string("jpeg")}, {"quality", json_integer(quality)},
             {"settle", is_zoom ? json_false() : NULL});
    const char *tool = is_zoom ? "computer_zoom" : "computer_screenshot";
    return (is_zoom || json_object_get(arguments, "frame_id")) &&
           connection_ask(&(struct request_spec){.tool = tool, .body = arguments}, jpeg) &&
           !json_get_bool(jpeg->body, "isError") && jpeg->images.size > 0;
}

static bool is_whole_screen(const json_t *frame)
{
    const json_t *display = json_object_get(frame, "display");
    return json_equal(json_object_get(frame, "width"), json_object_get(display, "width")) &&
           json_equal(json_object_get(frame, "height"), json_object_get(display, "height"));
}

/* An estimate only spares a try that is bound to fail. */
static bool is_hopeless(const json_t *frame, int quality, size_t room)
{
    const double base64_growth = 4.0 / 3, margin = 1.1;
    return driver->weigh_jpeg && is_whole_screen(frame) &&
           (double)driver->weigh_jpeg(quality) * base64_growth > (double)room * margin;
}

static void shrink_image(struct response *response, const json_t *arguments, size_t room)
{
    static const int qualities[] = {85, 60, 35, 10};
    json_t *structured = json_object_get(response->body, "structuredContent");
    json_t *blocks = json_object_get(response->body, "content");
    size_t at = find_image(blocks);
    if (outcome_image_size(json_array_get(blocks, at)) != response->images.size)
        return;
    for (size_t i = 0; i < COUNT_OF(qualities) && response->images.size > room; i++) {
        if (i + 1 < COUNT_OF(qualities) && is_hopeless(frame_of(structured), qualities[i], room))
            continue;
        AUTO_RESPONSE struct response jpeg = {0};
        if (!ask_for_jpeg(frame_of(structured), arguments, qualities[i], &jpeg))
            return;
        const json_t *content = json_object_get(jpeg.body, "content");
        json_t *block = json_array_get(content, find_image(content));
        if (outcome_image_size(block) != jpeg.images.size ||
            jpeg.images.size >= response->images.size)
            continue;
        json_array_set(blocks, at, block);
        buf_free(&response->images);
        response->images = buf_move(&jpeg.images);
        JSON_PUT(structured, {"format", json_string("jpeg")},
                 {"note", json_format("The image is a JPEG of quality %d, since a PNG would take "
                                      "the reply past 1 MB. Name format png to get one anyway.",
                                      qualities[i])});
    }
}

json_t *request_deliver(struct response *response, const json_t *arguments, struct reply *reply)
{
    size_t room = LIMIT_DEFAULT_IMAGE_BYTES - MIN(reply->images.size, LIMIT_DEFAULT_IMAGE_BYTES);
    if (response->images.size > room && !json_object_get(arguments, "format"))
        shrink_image(response, arguments, room);
    reply_add_content(reply, json_object_get(response->body, "content"), &response->images);

    json_t *structured = json_object_get(response->body, "structuredContent");
    const char *frame_id = json_get_text(frame_of(structured), "frame_id", NULL);
    if (frame_id && driver->note_frame)
        driver->note_frame(frame_id);
    return structured ? json_incref(structured) : json_null();
}

void request_log_end(bool succeeded, int64_t index, struct reply *reply)
{
    enum error_code code = reply->err.code;
    if (succeeded || text_is(json_get_text(reply->details, "applied", ""), "yes"))
        action_log_end(OUTCOME_APPLIED);
    else if (code == ERROR_INVALID_REQUEST || code == ERROR_UNAVAILABLE)
        action_log_end(OUTCOME_REFUSED);
    else
        action_log_end(OUTCOME_FAILED);
    if (!succeeded)
        JSON_PUT(reply->details, {"action_index", json_integer(index)});
}

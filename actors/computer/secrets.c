#include "actors/computer/secrets.h"

#include "actors/computer/await.h"
#include "actors/computer/driver/request.h"
#include "actors/computer/journal.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/secrets/needles.h"
#include "actors/runtime/secrets/store.h"
#include "proto/text.h"

/* The slowest known driver takes 60 ms for each character. */
#define LIMIT_SECRET_TYPING_MS (LIMIT_DRIVER_CALL_MS + 100 * LIMIT_TYPED_SECRET)

static struct needles needles;

void secrets_recall(void)
{
    needles_add(&needles, secrets_read_used(journal_folder()));
}

/* Takes the list. It is written first, or a new actor could give out what this one has typed. */
static bool note(json_t *secrets, struct error *err)
{
    json_auto_t *used = secrets_read_used(journal_folder());
    size_t count = json_array_size(used);
    json_t *secret, *known;
    EACH_ITEM (secret, secrets) {
        EACH_ITEM (known, used)
            if (json_equal(known, secret))
                break;
        if (!known)
            json_array_append(used, secret);
    }
    needles_add(&needles, secrets);
    return json_array_size(used) == count || secrets_write_used(journal_folder(), used, err);
}

bool secrets_inherit(const char *snapshot_id, struct error *err)
{
    AUTO_FREE char *path = journal_path("plan.json");
    json_auto_t *plan = file_read_json(AT_FDCWD, path, NULL);
    AUTO_FREE char *folder =
        xformat("%s/%s", json_get_text(plan, "shelf", journal_folder()), snapshot_id);
    return note(secrets_read_used(folder), err);
}

bool secrets_include(const char *handle)
{
    json_auto_t *used = secrets_read_used(journal_folder());
    json_t *secret;
    EACH_ITEM (secret, used)
        if (text_is(json_get_text(secret, "handle", NULL), handle))
            break;
    return secret != NULL;
}

void secrets_redact(json_t *value)
{
    needles_redact(&needles, value);
}

json_t *secrets_redacted(json_t *value)
{
    if (needles.count == 0)
        return value;
    json_t *copy = json_deep_copy(value);
    json_decref(value);
    needles_redact(&needles, copy);
    return copy;
}

static bool can_be_typed(const char *text)
{
    size_t length = 0, size;
    uint32_t code;
    for (; (size = utf8_decode(text, strlen(text), &code)); text += size, length++)
        if (code < 0x20 || (code >= 0x7F && code < 0xA0))
            return false;
    return length >= SHORTEST_SECRET && length <= LIMIT_TYPED_SECRET;
}

/* The driver's own words may quote a part of what it was to type, so none is passed on. */
json_t *secrets_type(const json_t *sent, struct reply *reply)
{
    const char *handle = json_get_text(sent, "secret", "");
    json_auto_t *value = secret_read(handle, &reply->err);
    reply_set_applied(reply, "no");
    if (value && !can_be_typed(json_string_value(value)))
        return error_null(&reply->err, ERROR_INVALID_REQUEST,
                          "To be typed, the secret %s must be one line of %d to %d characters, "
                          "with no control character.",
                          handle, SHORTEST_SECRET, LIMIT_TYPED_SECRET);
    if (!value || !note(JSON_ARRAY(JSON_OBJECT({"handle", json_text(handle)},
                                               {"value", json_deep_copy(value)})),
                        &reply->err))
        return NULL;
    json_auto_t *body =
        JSON_COPY_MEMBERS(JSON_OBJECT({"text", json_incref(value)}), sent, "settle", "settle_ms");
    const struct request_spec spec = {.tool = "computer_type",
                                      .body = body,
                                      .timeout_ms = LIMIT_SECRET_TYPING_MS +
                                                    json_get_int(sent, "settle_ms", 0)};
    AUTO_RESPONSE struct response response = {0};
    if (!request_make("type_secret", &spec, &response, reply)) {
        if (!await_interrupted(NULL))
            error_fill(&reply->err, reply->err.code,
                       "The secret %s could not be typed (%s). What the driver said is withheld.",
                       handle, json_get_text(reply->details, "driver_code", "no answer"));
        return NULL;
    }
    json_object_del(reply->details, "applied");
    return JSON_COPY_MEMBERS(JSON_OBJECT({"summary", json_format("Typed the secret %s.", handle)}),
                             json_object_get(response.body, "structuredContent"), "applied",
                             "delivery", "others_since_frame", "window", "held", "warning",
                             "settled", "changed");
}

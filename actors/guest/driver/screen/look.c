#include "actors/guest/driver/screen/look.h"

#include <isa-l/crc.h>

#include "actors/guest/driver/screen/capture.h"
#include "actors/guest/driver/screen/damage.h"
#include "actors/guest/driver/screen/image.h"
#include "actors/guest/protocol/reply.h"

#define DEFAULT_LOOK_WAIT_MS 10000
#define LIMIT_LOOK_WAIT_MS 60000
#define COMPARE_EVERY_MS 30

struct look {
    struct exchange *exchange;
    struct image image;
    int64_t after; /* the serial that the caller has seen, or -1 */
    struct damage_watch damage;
    struct timer limit;
};

static void look_free(struct look *look)
{
    damage_watch_stop(&look->damage);
    timer_stop(&look->limit);
    buf_free(&look->image.bytes);
    free(look);
}

/* A checksum, so that redrawing the same pixels changes nothing, nor does a restart. Never 0. */
static int64_t serial_of(const struct picture *picture)
{
    return 1 + (crc32_gzip_refl(0, picture->pixels, picture_bytes(picture)) >> 2);
}

static void reply_picture(struct look *look, const struct picture *picture, int64_t serial)
{
    AUTO_BUF struct buf body = {0};
    image_encode(&look->image, picture);
    buf_format(&body, "{\"width\":%d,\"height\":%d,\"serial\":%lld,\"mime_type\":\"%s\",",
               picture->width, picture->height, (long long)serial, image_mime_type(&look->image));
    image_write_member(&body, &look->image);
    buf_add_text(&body, "}");
    exchange_reply(look->exchange, HTTP_OK, "application/json", &body);
}

/* Ends the look, and gives true, unless the screen is still the one that the caller has seen. */
static bool answer_if_new(struct look *look)
{
    struct picture picture;
    struct error err;
    if (capture_screen(&picture, &err)) {
        int64_t serial = serial_of(&picture);
        if (serial == look->after)
            return false;
        reply_picture(look, &picture, serial);
    } else {
        reply_error(look->exchange, &err);
    }
    look_free(look);
    return true;
}

static void on_damage(void *arg)
{
    answer_if_new(arg);
}

static void answer_unchanged(void *arg)
{
    struct look *look = arg;
    exchange_reply_json(look->exchange, HTTP_OK,
                        JSON_OBJECT({"serial", json_integer((json_int_t)look->after)}));
    look_free(look);
}

static void serve_look(struct exchange *exchange, const json_t *params)
{
    struct image image = {0};
    struct error err;
    if (!image_choose_format(&image, params, &err)) {
        reply_error(exchange, &err);
        return;
    }
    struct look *look = xalloc(sizeof(*look));
    *look = (struct look){exchange, image, json_get_int(params, "after", -1)};
    if (answer_if_new(look))
        return;
    damage_watch_start(&look->damage, COMPARE_EVERY_MS, on_damage, look);
    timer_start(&look->limit, json_get_int(params, "wait_ms", DEFAULT_LOOK_WAIT_MS),
                answer_unchanged, look);
    exchange_on_hangup(exchange, answer_unchanged, look);
}

const struct extension look_extension = {
    .uri = EXTENSION_CARREL,
    .methods =
        METHODS({.name = "look",
                 .params = FIELDS(
                     {"format", IMAGE_FORMAT}, {"quality", IMAGE_QUALITY(LIMIT_JPEG_QUALITY)},
                     {"after", FIELD_INT}, {"wait_ms", FIELD_INT, BETWEEN(0, LIMIT_LOOK_WAIT_MS)}),
                 .serve = serve_look}),
};

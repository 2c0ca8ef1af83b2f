#include "actors/guest/driver/screen/image.h"

#include "actors/guest/driver/screen/jpeg.h"
#include "actors/guest/driver/screen/png.h"
#include "proto/base64.h"
#include "proto/text.h"

#define ROOM_FOR_THE_REST 256 /* so that closing the JSON does not move the image */

bool image_choose_format(struct image *image, const json_t *arguments, struct error *err)
{
    const char *format = json_get_text(arguments, "format", "png");
    if (text_is(format, "jpeg"))
        image->jpeg_quality = (int)json_get_int(arguments, "quality", DEFAULT_JPEG_QUALITY);
    else if (json_object_get(arguments, "quality"))
        return error_set(err, ERROR_INVALID_ARGUMENT, "quality needs the format jpeg");
    return true;
}

void image_choose_view(struct image *image, const json_t *arguments)
{
    image->scale = json_get_number(arguments, "scale", 1);
    image->pointer = json_get_bool(arguments, "pointer");
}

void image_encode(struct image *image, const struct picture *picture)
{
    if (image->jpeg_quality)
        jpeg_encode(&image->bytes, picture, image->jpeg_quality);
    else
        png_encode(&image->bytes, picture);
}

const char *image_mime_type(const struct image *image)
{
    return image->jpeg_quality ? "image/jpeg" : "image/png";
}

void image_write_member(struct buf *out, const struct image *image)
{
    buf_reserve(out, base64_size(image->bytes.size) + ROOM_FOR_THE_REST);
    buf_add_text(out, "\"data\":\"");
    base64_encode(out, image->bytes.data, image->bytes.size);
    buf_add_text(out, "\"");
}

#include "actors/guest/driver/screen/resize.h"

#include <math.h>

/* The pixels along one side that make up a new one. Their weights fall off evenly from its centre.
 */
struct taps {
    int first, count;
    const float *weights;
};

/* One allocation: the taps of each new pixel, and then their weights. */
static struct taps *list_taps(int old_size, int new_size)
{
    double ratio = (double)old_size / new_size, reach = MAX(ratio, 1);
    size_t most = (size_t)ceil(2 * reach) + 1;
    struct taps *all = xalloc((size_t)new_size * (sizeof(*all) + most * sizeof(float)));
    float *weights = (float *)(all + new_size);
    for (int at = 0; at < new_size; at++, weights += most) {
        double centre = (at + 0.5) * ratio - 0.5, sum = 0;
        int first = MAX((int)floor(centre - reach) + 1, 0);
        int count = MIN((int)ceil(centre + reach), old_size) - first;
        for (int i = 0; i < count; i++)
            sum += weights[i] = (float)(1 - fabs(first + i - centre) / reach);
        for (int i = 0; i < count; i++)
            weights[i] /= (float)sum;
        all[at] = (struct taps){first, count, weights};
    }
    return all;
}

static void blend_rows(float *row, const struct picture *from, struct box part, struct taps taps)
{
    size_t size = (size_t)(part.x1 - part.x0) * from->format;
    memset(row, 0, size * sizeof(*row));
    for (int i = 0; i < taps.count; i++) {
        const uint8_t *bytes =
            picture_row(from, part.y0 + taps.first + i) + (size_t)part.x0 * from->format;
        for (size_t at = 0; at < size; at++)
            row[at] += taps.weights[i] * (float)bytes[at];
    }
}

static void blend_columns(uint8_t *rgb, const float *row, enum pixel_format format,
                          struct taps taps)
{
    for (int colour = 0; colour < PIXEL_RGB; colour++) {
        const float *values =
            row + (size_t)taps.first * format + (format == PIXEL_RGB ? colour : 2 - colour);
        float sum = 0.5F;
        for (int i = 0; i < taps.count; i++)
            sum += taps.weights[i] * values[(size_t)i * format];
        rgb[colour] = (uint8_t)sum;
    }
}

struct picture resize_picture(struct buf *store, const struct picture *from, struct box part,
                              int width, int height)
{
    AUTO_FREE struct taps *across = list_taps(part.x1 - part.x0, width);
    AUTO_FREE struct taps *down = list_taps(part.y1 - part.y0, height);
    AUTO_FREE float *row = xalloc((size_t)(part.x1 - part.x0) * from->format * sizeof(*row));
    size_t stride = (size_t)width * PIXEL_RGB;
    uint8_t *rgb = (uint8_t *)buf_reserve(store, stride * (size_t)height);
    buf_commit(store, stride * (size_t)height);
    for (int y = 0; y < height; y++) {
        blend_rows(row, from, part, down[y]);
        for (int x = 0; x < width; x++, rgb += PIXEL_RGB)
            blend_columns(rgb, row, from->format, across[x]);
    }
    return (struct picture){(const uint8_t *)store->data, PIXEL_RGB, width, height, stride};
}

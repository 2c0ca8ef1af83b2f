#include "actors/guest/record/planes.h"

#define LEAST_SIDE 16 /* one macroblock */

static int fit(int side, int longest, int max_edge)
{
    return MAX(longest > max_edge ? side * max_edge / longest : side, LEAST_SIDE) & ~1;
}

void planes_init(struct planes *planes, const struct canvas *canvas, int max_edge)
{
    int longest = MAX(canvas->width, canvas->height);
    planes->width = fit(canvas->width, longest, max_edge);
    planes->height = fit(canvas->height, longest, max_edge);
    size_t area = (size_t)planes->width * (size_t)planes->height;
    planes->y = xalloc(area * 3 / 2);
    planes->u = planes->y + area;
    planes->v = planes->u + area / 4;
    bool whole = planes->width == (canvas->width & ~1) && planes->height == (canvas->height & ~1);
    planes->scaled = whole ? NULL : xalloc(2 * (size_t)planes->width * sizeof(uint32_t));
}

static void convert_luma(const uint32_t *restrict pixels, uint8_t *restrict y, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t red = pixels[i] >> 16 & 0xff, green = pixels[i] >> 8 & 0xff;
        uint16_t blue = pixels[i] & 0xff;
        y[i] = (uint16_t)(47 * red + 157 * green + 16 * blue + (16 << 8) + 128) >> 8;
    }
}

static void convert_chroma(const uint32_t *restrict upper, const uint32_t *restrict lower,
                           uint8_t *restrict u, uint8_t *restrict v, size_t count)
{
    const uint32_t outer = 0xff00ff, inner = 0xff00; /* red and blue are summed in one go */
    for (size_t i = 0; i < count; i++) {
        uint32_t a = upper[2 * i], b = upper[2 * i + 1], c = lower[2 * i], d = lower[2 * i + 1];
        uint32_t sums = (a & outer) + (b & outer) + (c & outer) + (d & outer);
        uint16_t red = (uint16_t)(sums >> 18), blue = sums >> 2 & 0xff;
        uint16_t green = (uint16_t)(((a & inner) + (b & inner) + (c & inner) + (d & inner)) >> 10);
        u[i] = (uint16_t)(112 * blue - 26 * red - 86 * green + (128 << 8) + 128) >> 8;
        v[i] = (uint16_t)(112 * red - 102 * green - 10 * blue + (128 << 8) + 128) >> 8;
    }
}

static uint32_t average(const struct canvas *canvas, int x0, int x1, struct rows rows)
{
    uint32_t red = 0, green = 0, blue = 0, count = 0;
    for (int y = rows.first; y < rows.end; y++) {
        for (int x = x0; x < x1; x++, count++) {
            uint32_t pixel = canvas->pixels[y * canvas->width + x];
            red += pixel >> 16 & 0xff;
            green += pixel >> 8 & 0xff;
            blue += pixel & 0xff;
        }
    }
    return count ? red / count << 16 | green / count << 8 | blue / count : 0;
}

/* The canvas's pixels for one row of the picture. */
static const uint32_t *source_row(struct planes *planes, const struct canvas *canvas, int y)
{
    if (!planes->scaled)
        return canvas->pixels + (size_t)y * (size_t)canvas->width;
    uint32_t *row = planes->scaled + (y % 2 ? planes->width : 0);
    struct rows rows = {y * canvas->height / planes->height,
                        (y + 1) * canvas->height / planes->height};
    for (int x = 0; x < planes->width; x++)
        row[x] = average(canvas, x * canvas->width / planes->width,
                         (x + 1) * canvas->width / planes->width, rows);
    return row;
}

void planes_update(struct planes *planes, const struct canvas *canvas, struct rows rows)
{
    if (rows.end <= rows.first)
        return;
    const size_t width = (size_t)planes->width;
    int first = MAX(rows.first * planes->height / canvas->height - 1, 0) & ~1;
    int end = MIN(rows.end * planes->height / canvas->height + 2, planes->height);
    for (int y = first; y < end; y += 2) {
        const uint32_t *upper = source_row(planes, canvas, y);
        const uint32_t *lower = source_row(planes, canvas, y + 1);
        size_t luma_at = (size_t)y * width, chroma_at = luma_at / 4;
        convert_luma(upper, planes->y + luma_at, width);
        convert_luma(lower, planes->y + luma_at + width, width);
        convert_chroma(upper, lower, planes->u + chroma_at, planes->v + chroma_at, width / 2);
    }
}

void planes_free(struct planes *planes)
{
    free(planes->y);
    free(planes->scaled);
    *planes = (struct planes){0};
}

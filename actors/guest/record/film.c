#include "actors/guest/record/film.h"

#include <sha2.h>
#include <sys/statvfs.h>

#include "actors/guest/record/pace.h"
#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_SEGMENT_BYTES (4 * MIB)

/* A computer's disk is small, and its apps need it more. */
#define LIMIT_RECORDING_FREE_BYTES (32 * MIB)

static bool has_room(const struct film *film, size_t bytes, struct error *err)
{
    struct statvfs disk;
    if (statvfs(film->id, &disk) < 0)
        return error_errno(err, "find the recording's folder");
    if (disk.f_bavail * disk.f_frsize < LIMIT_RECORDING_FREE_BYTES + bytes)
        return error_set(err, ERROR_LIMIT_EXCEEDED,
                         "the computer's disk has under %zu MiB free (LIMIT_RECORDING_FREE_BYTES)",
                         LIMIT_RECORDING_FREE_BYTES / MIB);
    return true;
}

static json_t *time_of(const struct film *film, int64_t time_ms)
{
    return json_text(text_timestamp((time_ms + film->epoch_ms) * 1000, 3).text);
}

bool film_finish_segment(struct film *film, struct error *err)
{
    if (film->mp4.frames == 0)
        return true;
    AUTO_BUF struct buf file = {0};
    mp4_write(&film->mp4, 1000 / film->fps, &file);
    char hash[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data((const uint8_t *)file.data, file.size, hash);
    AUTO_FREE char *path = xformat("%s/%04d.mp4", film->id, film->finished);
    bool written = file_write(AT_FDCWD, path, file.data, file.size, 0600, err);
    if (written)
        film->on_segment(JSON_OBJECT(
            {"index", json_integer(film->finished++)}, {"path", json_text(path)},
            {"started_at", time_of(film, film->mp4.first_ms)},
            {"ended_at", time_of(film, film->mp4.last_ms)},
            {"width", json_integer(film->mp4.width)}, {"height", json_integer(film->mp4.height)},
            {"frames", json_integer((int)film->mp4.frames)},
            {"bytes", json_integer((json_int_t)file.size)}, {"sha256", json_text(hash)},
            {"uploaded", json_false()}));
    mp4_free(&film->mp4);
    return written;
}

static bool add_frame(struct film *film, int64_t time_ms, struct error *err)
{
    AUTO_BUF struct buf frame = {0};
    bool first = film->mp4.frames == 0;
    if ((first && !has_room(film, LIMIT_SEGMENT_BYTES, err)) ||
        !h264_encode(film->encoder, &film->planes, first, &frame, err))
        return false;
    film->bytes += frame.size;
    film->mp4.width = film->planes.width;
    film->mp4.height = film->planes.height;
    mp4_add_frame(&film->mp4, (const uint8_t *)frame.data, frame.size, time_ms);
    return true;
}

static bool fit_canvas(struct film *film, const struct canvas *canvas, struct error *err)
{
    if (canvas->width == film->canvas_width && canvas->height == film->canvas_height)
        return true;
    if (!film_finish_segment(film, err))
        return false;
    film_free(film);
    film->canvas_width = canvas->width;
    film->canvas_height = canvas->height;
    planes_init(&film->planes, canvas, film->max_edge);
    film->encoder = h264_new(&film->planes, film->fps, err);
    return film->encoder != NULL;
}

bool film_add(struct film *film, const struct canvas *canvas, struct rows changed, int64_t time_ms,
              struct error *err)
{
    if (!fit_canvas(film, canvas, err))
        return false;
    planes_update(&film->planes, canvas, changed);
    if (!add_frame(film, time_ms, err))
        return false;
    bool full = film->mp4.frames > 1 && (time_ms + LIMIT_FRAME_GAP_MS - film->mp4.first_ms >
                                             LIMIT_SEGMENT_S * INT64_C(1000) ||
                                         film->mp4.media.size >= LIMIT_SEGMENT_BYTES);
    /* The next segment begins with the same frame, so that no moment falls between two. */
    return !full || (film_finish_segment(film, err) && add_frame(film, time_ms, err));
}

void film_free(struct film *film)
{
    h264_free(TAKE(film->encoder));
    planes_free(&film->planes);
    mp4_free(&film->mp4);
}

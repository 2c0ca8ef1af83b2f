/* carrel-record ID FPS MAX_EDGE CURSOR: records $DISPLAY into the folder ID until its stdin ends.
 * It is a program of its own so that it can run at low priority, and costs nothing unless used.
 *
 * It prints lines of JSON: {started_at} once it has the first frame, {segment} for each that is
 * finished, and {error, code} if it stops of its own accord. */
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <bsd/stdlib.h>

#include "actors/guest/record/camera.h"
#include "actors/guest/record/film.h"
#include "actors/guest/record/pace.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/loop/log.h"
#include "proto/limits.h"
#include "proto/text.h"

#define EXIT_USAGE 2
#define NICENESS 10

static struct {
    struct film film;
    struct timer next_frame;
    struct pace pace;
    int64_t started_ms;
    struct error err;
    bool failed;
} recorder;

static void say(json_t *message)
{
    fd_write_json_line(STDOUT_FILENO, message);
    json_decref(message);
}

static void on_segment(json_t *segment)
{
    say(JSON_OBJECT({"segment", segment}));
}

static int64_t cpu_time_us(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (int64_t)used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

static int64_t elapsed_ms(void)
{
    return loop_now_ms() - recorder.started_ms;
}

static bool take_frame(void)
{
    int64_t time_ms = pace_begin_frame(&recorder.pace, elapsed_ms());
    if (time_ms > LIMIT_RECORDING_S * INT64_C(1000))
        return error_set(&recorder.err, ERROR_LIMIT_EXCEEDED,
                         "a recording lasts %d s at most (LIMIT_RECORDING_S)", LIMIT_RECORDING_S);
    int64_t cpu_before_us = cpu_time_us();
    size_t bytes_before = recorder.film.bytes;
    struct rows changed;
    const struct canvas *canvas = camera_shoot(&changed, &recorder.err);
    if (!canvas || !film_add(&recorder.film, canvas, changed, time_ms, &recorder.err))
        return false;
    pace_end_frame(&recorder.pace, cpu_time_us() - cpu_before_us,
                   recorder.film.bytes - bytes_before);
    return true;
}

static void on_frame_due(UNUSED void *arg)
{
    if (!take_frame()) {
        recorder.failed = true;
        loop_stop();
        return;
    }
    /* Players guess a file's frame rate from its first frames, and drop what comes faster. */
    int64_t due_ms = recorder.film.mp4.frames == 1 ? recorder.pace.frame_ms + recorder.pace.tick_ms
                                                   : pace_when_still(&recorder.pace);
    timer_start(&recorder.next_frame, due_ms - elapsed_ms(), on_frame_due, NULL);
}

static void on_change(UNUSED void *arg)
{
    int64_t now_ms = elapsed_ms(), due_ms = pace_after_change(&recorder.pace, now_ms);
    if (!recorder.failed && recorder.film.mp4.frames > 1)
        timer_start(&recorder.next_frame, due_ms - now_ms, on_frame_due, NULL);
}

static void on_stop(UNUSED void *arg)
{
    loop_stop();
}

static bool record(bool with_cursor)
{
    struct film *film = &recorder.film;
    if (!camera_open(with_cursor, on_change, NULL, &recorder.err))
        return false;
    recorder.started_ms = loop_now_ms();
    recorder.pace.tick_ms = 1000 / film->fps;
    film->epoch_ms = loop_epoch_us() / 1000;
    on_frame_due(NULL);
    if (recorder.failed)
        return false;
    say(JSON_OBJECT({"started_at", json_text(text_timestamp(film->epoch_ms * 1000, 3).text)}));

    /* Only now, since somebody was waiting for the first frame. */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, 0, NICENESS);
    static struct watch lifeline;
    watch_start(&lifeline, STDIN_FILENO, EV_READ, on_stop, NULL);
    loop_run();

    /* The last frame shows the screen as it was left. After a failure, what there is is kept. */
    bool whole = !recorder.failed && take_frame();
    return film_finish_segment(film, whole ? &recorder.err : NULL) && whole;
}

int main(int argc, char **argv)
{
    log_name("carrel-record");
    if (argc == 5)
        recorder.film = (struct film){
            .id = argv[1],
            .fps = (int)strtonum(argv[2], 1, LIMIT_RECORDING_FPS, NULL),
            .max_edge = (int)strtonum(argv[3], 1, UINT16_MAX, NULL),
            .on_segment = on_segment,
        };
    if (recorder.film.fps == 0 || recorder.film.max_edge == 0) {
        log_line("usage: carrel-record ID FPS MAX_EDGE cursor|no-cursor");
        return EXIT_USAGE;
    }
    loop_on_signal(SIGTERM, on_stop, NULL);
    bool ended_well = record(text_is(argv[4], "cursor"));
    if (!ended_well)
        say(json_from_error(&recorder.err));
    film_free(&recorder.film);
    return ended_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

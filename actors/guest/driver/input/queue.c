#include "actors/guest/driver/input/queue.h"

#include "actors/guest/driver/settings.h"

static TAILQ_HEAD(, turn) turns = TAILQ_HEAD_INITIALIZER(turns);
static struct turn *playing;
static struct timer next_turn;

static void play_next(void *arg);

void queue_leave(struct turn *turn)
{
    if (!turn->fn)
        return;
    turn->fn = NULL;
    timer_stop(&turn->patience);
    TAILQ_REMOVE(&turns, turn, link);
    if (turn != playing)
        return;
    playing = NULL;
    player_stop();
    if (!TAILQ_EMPTY(&turns))
        timer_start(&next_turn, 0, play_next, NULL);
}

static void on_end(void *arg, const struct error *err, bool sent)
{
    struct turn *turn = arg;
    player_fn *fn = turn->fn;
    queue_leave(turn);
    fn(turn->arg, err, sent);
}

static void play_next(UNUSED void *arg)
{
    playing = TAILQ_FIRST(&turns);
    if (!playing)
        return;
    timer_stop(&playing->patience);
    player_start(playing->script, on_end, playing);
}

static void on_impatience(void *arg)
{
    struct error err;
    error_fill(&err, ERROR_INPUT_BUSY,
               "other input went on for over %g s (queue_wait_s); try again",
               (double)settings.queue_wait_ms / 1000);
    on_end(arg, &err, false);
}

void queue_join(struct turn *turn, struct script *script, player_fn *fn, void *arg)
{
    *turn = (struct turn){.script = script, .fn = fn, .arg = arg};
    if (!TAILQ_EMPTY(&turns))
        timer_start(&turn->patience, settings.queue_wait_ms, on_impatience, turn);
    TAILQ_INSERT_TAIL(&turns, turn, link);
    if (!playing)
        timer_start(&next_turn, 0, play_next, NULL);
}

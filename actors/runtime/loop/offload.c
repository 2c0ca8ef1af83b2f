#include "actors/runtime/loop/offload.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "actors/runtime/files/file.h"

struct chore {
    loop_fn *work, *done;
    void *arg;
    pthread_t thread;
    int over_fd;
    struct watch over;
    struct timer later;
};

static void *run(void *arg)
{
    struct chore *chore = arg;
    chore->work(chore->arg);
    eventfd_write(chore->over_fd, 1);
    return NULL;
}

static void finish(void *arg)
{
    AUTO_FREE struct chore *chore = arg;
    if (watch_running(&chore->over))
        pthread_join(chore->thread, NULL);
    watch_stop(&chore->over);
    fd_close(&chore->over_fd);
    chore->done(chore->arg);
}

void offload(loop_fn *work, loop_fn *done, void *arg)
{
    struct chore *chore = xalloc(sizeof(*chore));
    *chore = (struct chore){work, done, arg, .over_fd = eventfd(0, EFD_CLOEXEC)};
    if (chore->over_fd >= 0 && pthread_create(&chore->thread, NULL, run, chore) == 0) {
        watch_start(&chore->over, chore->over_fd, EV_READ, finish, chore);
        return;
    }
    work(arg);
    timer_start(&chore->later, 0, finish, chore);
}

#include "tests/faults/campaign.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/text.h"
#include "tests/faults/errand.h"
#include "tests/faults/stage.h"
#include "tests/faults/trial.h"

/* A real computer costs as much as several stand-ins, so its faults skip most laps. */
#define LAPS_PER_REAL_TRIAL 3

#define MOST_BROKEN 5

/* In memory that the workers share. */
struct tally {
    _Atomic int64_t next_trial, committed, missed, broken;
    _Atomic int counts[MOST_FAULT_KINDS][PHASE_COUNT];
};

/* Each lap brings a fault to the next of its phases. */
static enum phase pick_phase(const struct fault *fault, uint64_t turn)
{
    enum phase phases[PHASE_COUNT] = {PHASE_NONE};
    size_t count = 0;
    for (enum phase phase = PHASE_NONE; phase < PHASE_COUNT; phase++)
        if (fault->phases & 1U << phase)
            phases[count++] = phase;
    return phases[turn % MAX(count, 1)];
}

static bool is_chosen(const struct campaign *campaign, const struct fault *fault)
{
    if (campaign->docker != !!(fault->traits & TRAIT_DOCKER) ||
        campaign->forks != !!(fault->traits & TRAIT_FORKS) ||
        (fault->traits & TRAIT_ERRAND && geteuid() != 0))
        return false;
    if (campaign->http ? fault->traits & TRAIT_ERRAND || text_starts(fault->name, "client/")
                       : fault->traits & TRAIT_HTTP)
        return false;
    return !campaign->only || text_matches(fault->name, campaign->only);
}

static void run_trial(const struct campaign *campaign, struct tally *tally, uint64_t number)
{
    size_t index = number % catalogue_count();
    const struct fault *fault = catalogue_at(index);
    struct dice offsets = dice_make((uint64_t)campaign->seed, ~(uint64_t)index);
    uint64_t lap = number / catalogue_count();
    bool rests = fault->traits & TRAIT_REAL && !campaign->forks && !campaign->only &&
                 campaign->trial < 0 &&
                 (lap + index + (uint64_t)campaign->seed) % LAPS_PER_REAL_TRIAL != 0;
    if (rests || !is_chosen(campaign, fault))
        return;
    enum phase phase = pick_phase(fault, lap + dice_below(&offsets, 60));
    AUTO_FREE char *label =
        xformat("%s, while %s (--seed %lld --trial %llu)", fault->name, phase_name(phase),
                (long long)campaign->seed, (unsigned long long)number);
    rig_set_label(label);
    int64_t began_ms = loop_now_ms();
    struct dice dice = dice_make((uint64_t)campaign->seed, number);
    bool committed =
        fault->traits & TRAIT_ERRAND ? errand_run(index, dice) : trial_run(index, phase, dice);
    tally->counts[index][phase] += committed;
    tally->committed += committed;
    tally->missed += !committed;
    if (campaign->verbose)
        dprintf(STDOUT_FILENO, "%5lld ms  %s%s\n", (long long)(loop_now_ms() - began_ms), label,
                committed ? "" : ": came too late");
}

static bool is_over(const struct campaign *campaign, const struct tally *tally, int64_t next)
{
    if (tally->broken >= MOST_BROKEN && !campaign->keep_going)
        return true;
    if (campaign->trial >= 0)
        return next >= MAX(campaign->faults, 1);
    return campaign->faults ? tally->committed >= campaign->faults
                            : next >= (int64_t)catalogue_count();
}

static void start_worker(const struct campaign *campaign, struct tally *tally)
{
    pid_t pid = fork();
    if (pid < 0)
        err(EXIT_FAILURE, "fork");
    if (pid > 0)
        return;
    server.listens = campaign->http;
    rig_make();
    for (int64_t next; !is_over(campaign, tally, next = tally->next_trial++);)
        run_trial(campaign, tally, (uint64_t)(campaign->trial >= 0 ? campaign->trial : next));
    rig_set_label("the end of a worker's server, after its last trial");
    rig_close();
    _exit(EXIT_SUCCESS); /* nng's threads may be running */
}

/* Gives the number of kinds that were committed. */
static int print_counts(const struct tally *tally)
{
    int kinds = 0;
    printf("%-40s", "fault");
    for (enum phase phase = PHASE_BUILDING; phase < PHASE_COUNT; phase++)
        printf("%9s", phase_name(phase));
    printf("%9s\n", "all");
    for (size_t i = 0; i < catalogue_count(); i++) {
        AUTO_BUF struct buf row = {0};
        int all = 0;
        for (enum phase phase = PHASE_BUILDING; phase < PHASE_COUNT; phase++) {
            all += tally->counts[i][phase];
            buf_format(&row, "%9d", tally->counts[i][phase]);
        }
        if (all > 0)
            printf("%-40s%s%9d\n", catalogue_at(i)->name, row.data, all);
        kinds += all > 0;
    }
    return kinds;
}

static bool chooses_any(const struct campaign *campaign)
{
    size_t index = 0;
    while (index < catalogue_count() && !is_chosen(campaign, catalogue_at(index)))
        index++;
    return index < catalogue_count();
}

static volatile sig_atomic_t interrupted;

/* The workers get a terminal's signal too, and clear up. */
static void on_interrupt(UNUSED int number)
{
    interrupted = true;
}

bool campaign_run(const struct campaign *campaign)
{
    if (geteuid() != 0 && (campaign->docker || getenv("CI")))
        errx(EXIT_FAILURE, "errands need root, to mount disks and to look into computers");
    if (geteuid() != 0)
        warnx("skipped: the faults of save, copy, reset and record, which need root");
    if (!chooses_any(campaign))
        errx(EXIT_FAILURE, "no fault's name matches \"%s\"", campaign->only);
    struct tally *tally =
        mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (tally == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    int64_t began_ms = loop_now_ms();
    signal(SIGINT, on_interrupt);
    stage_make(campaign->build);
    for (int64_t i = 0; i < campaign->jobs; i++)
        start_worker(campaign, tally);
    for (int status; wait(&status) > 0;) {
        tally->broken += status != 0 && !interrupted;
        if (status != 0 && !interrupted && !is_over(campaign, tally, tally->next_trial))
            start_worker(campaign, tally);
    }
    stage_remove();
    int kinds = print_counts(tally);
    printf("seed %lld: %lld faults of %d kinds in %lld s, %lld more came too late, %lld broke an "
           "invariant\n",
           (long long)campaign->seed, (long long)tally->committed, kinds,
           (long long)(loop_now_ms() - began_ms) / 1000, (long long)tally->missed,
           (long long)tally->broken);
    return tally->broken == 0 && !interrupted;
}

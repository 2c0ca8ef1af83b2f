/* carrel-faults: injects faults into the real programs, and checks what must hold whatever happens.
 * docs/internals/faults.md describes it. */
#include <getopt.h>
#include <stdio.h>

#include <bsd/err.h>
#include <bsd/stdlib.h>

#include "proto/text.h"
#include "tests/faults/campaign.h"
#include "tests/faults/roles.h"

#define EXIT_USAGE 2
#define DEFAULT_JOBS 8
#define MOST_JOBS 64
#define LONG_RUN_FAULTS 2000

static const char usage[] =
    "Usage: carrel-faults [OPTION...]\n"
    "\n"
    "With no option, it commits each kind of fault once.\n"
    "\n"
    "  --long          commit 2,000 faults\n"
    "  --faults N      commit N faults\n"
    "  --seed N        make other choices (default 1)\n"
    "  --trial N       replay one trial of that seed; with --faults, that often\n"
    "  --only PATTERN  only the faults whose names match a regular expression\n"
    "  --docker        the faults of the docker provider, and no others\n"
    "  --forks         those of snapshots, and no others; the guest must have no ASan\n"
    "  --http          reach the server by HTTP, with its faults in place of stdio's\n"
    "  --build FOLDER  try another build than the harness's own\n"
    "  --keep-going    do not stop at the fifth broken invariant\n"
    "  --jobs N        trials at once (default 8)\n"
    "  --verbose       a line for each trial\n";

static int64_t read_number(const char *option, int64_t least, int64_t most)
{
    const char *problem = NULL;
    int64_t number = strtonum(optarg, least, most, &problem);
    if (problem)
        errx(EXIT_USAGE, "--%s is %s: \"%s\"", option, problem, optarg);
    return number;
}

static bool read_options(int argc, char **argv, struct campaign *campaign)
{
    static const struct option options[] = {
        {"long", no_argument, NULL, 'l'},
        {"faults", required_argument, NULL, 'f'},
        {"seed", required_argument, NULL, 's'},
        {"trial", required_argument, NULL, 't'},
        {"only", required_argument, NULL, 'o'},
        {"jobs", required_argument, NULL, 'j'},
        {"verbose", no_argument, NULL, 'v'},
        {"docker", no_argument, NULL, 'd'},
        {"forks", no_argument, NULL, 'F'},
        {"build", required_argument, NULL, 'b'},
        {"keep-going", no_argument, NULL, 'k'},
        {"http", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'l')
            campaign->faults = LONG_RUN_FAULTS;
        else if (option == 'f')
            campaign->faults = read_number("faults", 1, INT32_MAX);
        else if (option == 's')
            campaign->seed = read_number("seed", 0, INT64_MAX);
        else if (option == 't')
            campaign->trial = read_number("trial", 0, INT64_MAX);
        else if (option == 'j')
            campaign->jobs = read_number("jobs", 1, MOST_JOBS);
        else if (option == 'o')
            campaign->only = optarg;
        else if (option == 'd')
            campaign->docker = true;
        else if (option == 'F')
            campaign->forks = true;
        else if (option == 'h')
            campaign->http = true;
        else if (option == 'b')
            campaign->build = optarg;
        else if (option == 'k')
            campaign->keep_going = true;
        else if (option == 'v')
            campaign->verbose = true;
        else
            return false;
    }
    return optind == argc;
}

int main(int argc, char **argv)
{
    catalogue_open();
    if (argc == 3 && text_ends(argv[0], "/carrel-actor"))
        proxy_main(argv);
    if (argc > 1 && text_ends(argv[0], "/carrel-helper"))
        helper_main(argv);

    struct campaign campaign = {
        .seed = 1, .trial = -1, .jobs = DEFAULT_JOBS, .build = BUILD_FOLDER};
    if (!read_options(argc, argv, &campaign)) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    return campaign_run(&campaign) ? EXIT_SUCCESS : EXIT_FAILURE;
}

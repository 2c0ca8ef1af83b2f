#include "tests/faults/catalogue.h"

#include <assert.h>

static struct fault kinds[MOST_FAULT_KINDS];
static size_t kind_count;

void catalogue_add(const char *family, const struct fault *faults, size_t count)
{
    assert(kind_count + count <= MOST_FAULT_KINDS);
    for (size_t i = 0; i < count; i++) {
        kinds[kind_count] = faults[i];
        kinds[kind_count++].name = xformat("%s/%s", family, faults[i].name);
    }
}

/* The faults that wait out a time limit come first, so that a short run ends sooner. */
void catalogue_open(void)
{
    signal_faults_enlist();
    rogue_enlist();
    helper_enlist();
    driver_faults_enlist();
    proxy_enlist();
    operator_enlist();
    client_faults_enlist();
    errand_faults_enlist();
    http_faults_enlist();
}

size_t catalogue_count(void)
{
    return kind_count;
}

const struct fault *catalogue_at(size_t index)
{
    return &kinds[index];
}

const char *phase_name(enum phase phase)
{
    static const char *const names[PHASE_COUNT] = {
        [PHASE_NONE] = "setting up", [PHASE_BUILDING] = "building", [PHASE_BOOTING] = "booting",
        [PHASE_IDLE] = "idle",       [PHASE_ACTING] = "acting",     [PHASE_CLOSING] = "closing",
    };
    return names[phase];
}

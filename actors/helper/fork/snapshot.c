#include "actors/helper/fork/snapshot.h"

#include <poll.h>
#include <signal.h>

#include "actors/helper/bundle/tasks.h"
#include "actors/helper/fork/digest.h"
#include "actors/helper/lifeline.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/process/errand.h"
#include "proto/limits.h"
#include "proto/settings.h"

#define LIMIT_TRANSFER_MS 3600000

struct transfer {
    struct job *job;
    struct watch client;
    bool over;
    int status;
    json_t *line;
};

static void on_transferred(void *arg, struct job_result *result)
{
    struct transfer *transfer = arg;
    watch_stop(&transfer->client);
    transfer->over = true;
    transfer->status = result->status;
    transfer->line = json_parse(result->out.data, result->out.size);
}

static void on_hang_up(void *arg)
{
    struct transfer *transfer = arg;
    watch_stop(&transfer->client);
    job_terminate(transfer->job);
}

static bool keep_files(const struct plan *plan, const struct kept *kept, int client_fd,
                       json_t *answer, struct error *err)
{
    int64_t most_mib;
    if (!setting_number(CARREL_SNAPSHOT_MIB, &most_mib, err))
        return false;
    AUTO_FREE char *socket = provider_socket(plan);
    json_auto_t *order =
        JSON_OBJECT({"op", json_string("keep")}, {"folder", json_text(plan->folder)},
                    {"socket", json_text(socket)}, {"control_token", json_text(plan->token)},
                    {"most_bytes", json_integer(most_mib * (int64_t)MIB)},
                    {"arguments", JSON_OBJECT({"path", json_text(kept->folder)})});
    struct transfer transfer = {.status = -1};
    if (!(transfer.job = errand_start("carrel-transfer", order, LIMIT_TRANSFER_MS, on_transferred,
                                      &transfer, err)))
        return false;
    watch_start(&transfer.client, client_fd, EV_READ, on_hang_up, &transfer);
    if (!lifeline_wait_flag(&transfer.over, err)) {
        watch_stop(&transfer.client);
        job_cancel(transfer.job);
        return false;
    }
    json_auto_t *line = transfer.line;
    if (transfer.status == 0 && line)
        return json_object_update(answer, line) == 0;
    return !json_to_error(line, err) &&
           error_set(err, ERROR_FAILED, "carrel-transfer %s", child_ending(transfer.status).text);
}

static bool keep_processes(const struct provider *provider, const struct kept *kept, json_t *facts,
                           struct error *err)
{
    struct digest fit;
    if (!digest_fit(provider, &fit, err) || !provider->forks->dump(kept->folder, err))
        return false;
    JSON_PUT(facts, {"fit", json_string(fit.text)});
    provider->forks->pin(kept->folder);
    return true;
}

static bool is_still_wanted(int client_fd, struct error *err)
{
    return poll(&(struct pollfd){client_fd, POLLRDHUP}, 1, 0) == 0 ||
           error_set(err, ERROR_CANCELLED, "the call was cancelled");
}

static bool explain(bool live, struct error *err)
{
    struct error cause = *err;
    size_t size = strlen(cause.text);
    bool has_way_out = !live || cause.code == ERROR_RESOURCE || !lifeline_check(NULL);
    return error_set(err, cause.code, "No snapshot was made: %.*s.%s",
                     (int)size - (size && cause.text[size - 1] == '.'), cause.text,
                     has_way_out ? "" : " The computer goes on, and live: false keeps its files.");
}

bool snapshot_make(const struct provider *provider, const struct plan *plan, bool live,
                   int client_fd, json_t *answer, struct error *err)
{
    AUTO_KEPT struct kept kept = {0};
    struct digest shape;
    if (!digest_shape(plan, &shape, err) || !shelf_begin(plan->shelf, "snap", &kept, err))
        return explain(false, err);
    AUTO_FREE char *environment = plan_environment(plan);
    json_auto_t *facts =
        JSON_OBJECT({"live", json_boolean(live)}, JSON_COPY(plan->given, "computer_id"),
                    {"environment", json_text(environment)},
                    {"provider", json_text(provider->name)}, {"shape", json_string(shape.text)});
    json_t *options =
        JSON_OBJECT(JSON_COPY(plan->given, "screen"), JSON_COPY(plan->given, "network"),
                    {"forkable", json_boolean(plan->forkable)});
    if (!plan_hand_over(plan, kept.folder, options, err) ||
        !tasks_hand_over(plan->folder, kept.folder, err) ||
        !(live ? keep_processes(provider, &kept, facts, err)
               : keep_files(plan, &kept, client_fd, answer, err)) ||
        !is_still_wanted(client_fd, err) || !shelf_commit(&kept, facts, SHELF_REFUSES, err))
        return explain(live, err);
    JSON_PUT(answer, {"snapshot_id", json_text(kept.name)}, JSON_COPY(kept.record, "live"),
             JSON_COPY(kept.record, "bytes"));
    return true;
}

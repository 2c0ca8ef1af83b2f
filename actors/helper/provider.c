#include "actors/helper/provider.h"

#include <strings.h>

#include "actors/helper/agentenv/agentenv.h"
#include "actors/helper/docker/docker.h"
#include "actors/helper/local/local.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"

const struct provider *const providers[] = {&local_provider, &docker_provider, &agentenv_provider,
                                            NULL};

const struct provider *provider_named(const char *name)
{
    for (const struct provider *const *provider = providers; name && *provider; provider++)
        if (strcasecmp((*provider)->name, name) == 0)
            return *provider;
    return NULL;
}

static bool refuse_name(const char *name, struct error *err)
{
    AUTO_BUF struct buf known = {0};
    for (const struct provider *const *provider = providers; *provider; provider++)
        buf_format(&known, ", %s", (*provider)->name);
    return error_set(err, ERROR_INVALID_REQUEST,
                     "The provider \"%s\" is unknown. Set provider or CARREL_PROVIDER to one of: "
                     "auto%s.",
                     name, buf_text(&known));
}

bool provider_choose(const struct plan *plan, provider_attempt_fn *attempt, void *arg,
                     struct error *err)
{
    const struct provider *named = provider_named(plan->provider);
    if (!named && plan->provider && strcasecmp(plan->provider, "auto") != 0)
        return refuse_name(plan->provider, err);

    for (const struct provider *const *provider = providers; !named && *provider; provider++)
        if ((*provider)->claims && (*provider)->claims(plan))
            named = *provider;

    AUTO_BUF struct buf reasons = {0};
    for (const struct provider *const *provider = providers; *provider; provider++) {
        if ((named ? *provider != named : (*provider)->claims != NULL) ||
            (plan->bundle.foreign_path && !(*provider)->takes_foreign))
            continue;
        if (attempt(*provider, plan, arg, err))
            return true;
        if (err->code != ERROR_UNAVAILABLE)
            return false;
        buf_format(&reasons, "%s%s", reasons.size ? " " : "", err->text);
    }
    if (reasons.size)
        return error_set(err, ERROR_UNAVAILABLE, "%s", reasons.data);
    return error_set(err, ERROR_UNAVAILABLE,
                     "This is an agentenv bundle: it has env.toml, and starting it runs its Python "
                     "on the host. Only the agentenv provider does that; set "
                     "REA_AGENT_ENV_COMMAND to allow it, or declare the app in app.json.");
}

static struct {
    provider_check_fn *check;
    void *arg;
} left;

void provider_leave_check(provider_check_fn *check, void *arg)
{
    left.check = check;
    left.arg = arg;
}

bool provider_run_check(void)
{
    return !left.check || left.check(left.arg);
}

bool provider_record(const struct provider *provider, const struct plan *plan, json_t *own,
                     struct error *err)
{
    json_auto_t *record = JSON_OBJECT({"provider", json_text(provider->name)},
                                      {"sandbox_id", json_text(plan->sandbox_id)});
    json_object_update_new(record, own);
    AUTO_FREE char *path = xformat("%s/" PROVIDER_RECORD, plan->folder);
    return file_write_json(AT_FDCWD, path, record, err);
}

char *provider_socket(const struct plan *plan)
{
    return xformat("%s/driver.sock", plan->folder);
}

int provider_listen(const struct plan *plan, json_t *answer, struct error *err)
{
    AUTO_FREE char *path = provider_socket(plan);
    JSON_PUT(answer, {"socket", json_text(path)});
    int fd = socket_listen_unix(path, err);
    if (fd >= 0)
        fd_set_nonblocking(fd);
    return fd;
}

void provider_warn(json_t *answer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *sentence = xvformat(format, args);
    va_end(args);
    json_object_update_missing_new(answer, JSON_OBJECT({"warnings", json_array()}));
    json_array_append_new(json_object_get(answer, "warnings"), json_text(sentence));
}

void provider_finding(json_t *findings, const char *check, enum finding finding, const char *detail)
{
    static const char *const names[] = {
        [FINDING_OK] = "ok", [FINDING_LIMITED] = "limited", [FINDING_BROKEN] = "broken"};
    json_array_append_new(findings, JSON_OBJECT({"check", json_text(check)},
                                                {"state", json_text(names[finding])},
                                                {"detail", json_text(detail)}));
}

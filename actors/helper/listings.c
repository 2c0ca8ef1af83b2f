/* The commands that ask every provider, and print a table or JSON: doctor, images and prune. */
#include <stdio.h>
#include <strings.h>

#include "actors/helper/commands.h"
#include "actors/helper/fork/warm.h"
#include "actors/helper/provider.h"
#include "actors/runtime/loop/log.h"
#include "actors/runtime/terminal/table.h"
#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/text.h"

#define SHORT_ID_DIGITS 12

static void add_rows(json_t *all, json_t *rows, const struct provider *provider)
{
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row)
        JSON_PUT(row, {"provider", json_string(provider->name)});
    json_array_extend(all, rows);
}

static bool none_broken(const json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (text_is(json_get_text(json_array_get(findings, i), "state", NULL), "broken"))
            return false;
    return true;
}

static bool is_blocked(const struct provider *provider, const json_t *earlier_findings)
{
    for (size_t i = 0; i < json_array_size(earlier_findings); i++)
        if (json_object_get(json_array_get(earlier_findings, i), "blocks_docker"))
            return text_is(provider->name, "docker");
    return false;
}

static void print_findings(const json_t *findings, const struct words *usable)
{
    static const struct column columns[] = {{"PROVIDER"}, {"CHECK"}, {"STATE"}, {"DETAIL"}};
    struct table table = {TABLE_OF(columns)};
    size_t i;
    const json_t *row;
    json_array_foreach (findings, i, row) {
        const char *state = json_get_text(row, "state", "");
        enum tone tone = text_is(state, "ok")        ? TONE_GOOD
                         : text_is(state, "limited") ? TONE_WARNING
                                                     : TONE_BAD;
        table_add(&table, TONE_PLAIN, "%s", json_get_text(row, "provider", ""));
        table_add(&table, TONE_PLAIN, "%s", json_get_text(row, "check", ""));
        table_add(&table, tone, "%s", state);
        table_add(&table, TONE_PLAIN, "%s", json_get_text(row, "detail", ""));
    }
    table_flush(&table);
    AUTO_FREE char *names = words_join(words_list(usable), ", ");
    printf("\nProviders that can start a computer: %s\n", *names ? names : "none");
}

/* Whether a start that names no provider may come to this one. */
static bool is_default(const struct provider *provider)
{
    const char *chosen = setting_text(CARREL_PROVIDER);
    if (chosen && strcasecmp(chosen, "auto") != 0)
        return provider == provider_named(chosen);
    return !provider->claims;
}

int command_doctor(const struct invocation *invocation)
{
    json_auto_t *all = json_array();
    AUTO_WORDS struct words usable = {0};
    bool would_start = false;
    for (const struct provider *const *provider = providers; *provider; provider++) {
        json_auto_t *findings = json_array();
        if ((*provider)->doctor)
            (*provider)->doctor(findings);
        if (none_broken(findings) && !is_blocked(*provider, all)) {
            words_add(&usable, (*provider)->name);
            would_start |= is_default(*provider);
        }
        add_rows(all, findings, *provider);
    }
    if (invocation->json)
        terminal_print_json(all);
    else
        print_findings(all, &usable);
    if (usable.count > 0 && !would_start)
        log_line("A start would fail, since CARREL_PROVIDER chooses no provider that works here.");
    return would_start ? EXIT_SUCCESS : EXIT_FAILURE;
}

static char *size_text(int64_t bytes)
{
    if (bytes >= (int64_t)GIB)
        return xformat("%.1f GiB", (double)bytes / (double)GIB);
    bool large = bytes >= (int64_t)MIB;
    return xformat("%.0f %s", (double)bytes / (double)(large ? MIB : KIB), large ? "MiB" : "KiB");
}

/* A parent is listed before its children. */
static int depth_of(const json_t *rows, size_t index)
{
    const char *parent = json_get_text(json_array_get(rows, index), "parent", NULL);
    while (parent && index-- > 0)
        if (text_is(json_get_text(json_array_get(rows, index), "id", NULL), parent))
            return 1 + depth_of(rows, index);
    return 0;
}

static void print_images(const json_t *rows, const char *summary)
{
    static const struct column columns[] = {
        {"PROVIDER"}, {"ID"}, {"BASE"}, {"SIZE", .right = true}, {"USED (UTC)"}, {"CONTENT"}};
    struct table table = {TABLE_OF(columns)};
    int64_t total = 0;
    size_t i;
    const json_t *row;
    json_array_foreach (rows, i, row) {
        const char *used = json_get_text(row, "used", NULL);
        AUTO_FREE char *size = size_text(json_get_int(row, "bytes", 0));
        table_add(&table, TONE_PLAIN, "%s", json_get_text(row, "provider", ""));
        table_add(&table, TONE_PLAIN, "%.*s", SHORT_ID_DIGITS, json_get_text(row, "id", ""));
        table_add(&table, TONE_PLAIN, "%s", json_get_text(row, "base", "-"));
        table_add(&table, TONE_PLAIN, "%s", size);
        if (json_get_bool(row, "in_use"))
            table_add(&table, TONE_PLAIN, "in use");
        else if (used && strchr(used, 'T'))
            table_add(&table, TONE_PLAIN, "%.10s %.5s", used, strchr(used, 'T') + 1);
        else
            table_add(&table, TONE_PLAIN, "-");
        table_add(&table, TONE_PLAIN, "%*s%s", 2 * depth_of(rows, i), "",
                  json_get_text(row, "content", ""));
        total += json_get_int(row, "bytes", 0);
    }
    table_flush(&table);
    AUTO_FREE char *size = size_text(total);
    printf("\n%s %s\n", size, summary);
}

static int list_images(const struct invocation *invocation, bool prune)
{
    json_auto_t *all = json_array();
    int status = EXIT_SUCCESS;
    for (const struct provider *const *provider = providers; *provider; provider++) {
        bool (*list)(json_t *, struct error *) = prune ? (*provider)->prune : (*provider)->images;
        json_auto_t *rows = json_array();
        struct error err;
        if (list && !list(rows, &err)) {
            log_line("%s: %s", (*provider)->name, err.text);
            status = EXIT_FAILURE;
        }
        if ((*provider)->forks)
            (prune ? warm_prune : warm_list)(rows);
        add_rows(all, rows, *provider);
    }
    if (invocation->json)
        terminal_print_json(all);
    else if (json_array_size(all) == 0)
        puts(prune ? "Nothing to remove." : "No images are cached.");
    else
        print_images(all, prune ? "freed" : "in all");
    return status;
}

int command_images(const struct invocation *invocation)
{
    return list_images(invocation, false);
}

int command_prune(const struct invocation *invocation)
{
    return list_images(invocation, true);
}

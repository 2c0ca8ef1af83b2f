#include "proto/settings.h"

#include <bsd/stdlib.h>

#define SETTING_ROW(name, ...) {#name, __VA_ARGS__},
static const struct row {
    const char *name, *fallback;
    int64_t least, most;
    const char *choices;
} rows[] = {EACH_SETTING(SETTING_ROW)};

const char *environment_text(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

bool setting_is_given(enum setting setting)
{
    return environment_text(rows[setting].name) != NULL;
}

const char *setting_text(enum setting setting)
{
    return setting_is_given(setting) ? getenv(rows[setting].name) : rows[setting].fallback;
}

bool setting_number(enum setting setting, int64_t *value, struct error *err)
{
    const struct row *row = &rows[setting];
    const char *text = setting_text(setting), *problem = NULL;
    if (!row->choices) {
        *value = strtonum(text, row->least, row->most, &problem);
        return !problem ||
               error_set(err, ERROR_UNAVAILABLE,
                         "%s is \"%s\". Set it to a whole number from %lld to %lld, or unset it.",
                         row->name, text, (long long)row->least, (long long)row->most);
    }
    AUTO_FREE char *choices = xstrdup(row->choices);
    *value = 0;
    for (char *rest = choices, *choice; (choice = strsep(&rest, "|")); ++*value)
        if (strcasecmp(choice, text) == 0)
            return true;
    return error_set(err, ERROR_UNAVAILABLE, "%s is \"%s\". Set it to one of %s, or unset it.",
                     row->name, text, row->choices);
}

json_t *settings_describe(void)
{
    json_t *all = json_object();
    for (const struct row *row = rows; row < rows + SETTING_COUNT; row++)
        JSON_PUT(all,
                 {row->name, JSON_OBJECT({"default", json_string(row->fallback)},
                                         {"least", row->most ? json_integer(row->least) : NULL},
                                         {"most", row->most ? json_integer(row->most) : NULL},
                                         {"choices", json_string(row->choices)})});
    return all;
}

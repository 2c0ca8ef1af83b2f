#include "actors/judge/check/rest.h"

#include "actors/judge/check/speech.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define LIMIT_NAMED_CHANGES 3

/* A check that a text is there speaks of one copy of it, not of any number. */
static struct verdict count_spoken_texts(const struct speech *speech)
{
    json_auto_t *before = tally_of(diff_texts(speech->before, speech->options.shape));
    json_auto_t *after = tally_of(diff_texts(speech->after, speech->options.shape));
    const char *text;
    json_t *in_any_number;
    json_object_foreach (speech->texts, text, in_any_number) {
        long long due = MAX(1, json_get_int(before, text, 0)), count = json_get_int(after, text, 0);
        json_auto_t *shown = json_text(text);
        if (json_is_false(in_any_number) && *text && count && count != due)
            return FAILED("%s: the number of copies of %s is %lld, and should be %lld",
                          speech->options.file, SHOWN(shown), count, due);
    }
    return DECIDED(true, "%s: the rest is as it was", speech->options.file);
}

static bool has_unreadable_table(const struct document *document)
{
    const char *name;
    json_t *table;
    json_object_foreach (json_object_get(document->view, "tables"), name, table)
        if (document->shape == SHAPE_TABLES && json_object_get(table, "error"))
            return true;
    return false;
}

struct verdict rest_of_file(const json_t *checks, const char *file, struct document *seeded,
                            struct document *document)
{
    if (document->error)
        return UNDECIDED("%s: %s", file, document->error);
    if (seeded->error)
        return UNDECIDED("%s, in the seed: %s", file, seeded->error);
    if (has_unreadable_table(document))
        return UNDECIDED("%s: it has a table that only its app can read", file);
    AUTO_SPEECH struct speech speech;
    AUTO_CHANGES struct changes changes = {0};
    speech_gather(&speech, checks, file, seeded, document);
    diff_documents(seeded, document, &speech.options, &changes);
    AUTO_BUF struct buf found = {0};
    size_t count = 0;
    EACH_CHANGE (change, &changes)
        if (!change->is_upkeep && !speech_covers(&speech, change) &&
            ++count <= LIMIT_NAMED_CHANGES) {
            buf_add_text(&found, count > 1 ? "; " : "");
            change_describe(change, &found);
        }
    if (count > LIMIT_NAMED_CHANGES)
        buf_format(&found, "; and %zu more", count - LIMIT_NAMED_CHANGES);
    if (count)
        return FAILED("%s: %s", file, found.data);
    return json_object_size(speech.texts) ? count_spoken_texts(&speech)
                                          : DECIDED(true, "%s: the rest is as it was", file);
}

static bool is_checked(const json_t *checks, const char *file)
{
    json_t *check;
    EACH_ITEM (check, checks)
        if (text_is(task_check_file(check), file))
            return true;
    return false;
}

bool rest_of_documents(const json_t *checks, struct folder *seed, struct folder *home,
                       struct verdict *verdict, struct error *err)
{
    AUTO_WORDS struct words files = {0};
    if (!folder_list_documents(seed, &files, err))
        return error_prefix(err, "in the seed");
    *verdict =
        DECIDED(true, "the rest is as it was; the number of seeded documents is %zu", files.count);
    for (size_t i = 0; i < files.count && verdict->outcome != OUTCOME_FAILED; i++) {
        const char *file = files.items[i];
        if (!is_checked(checks, file) && folder_same_bytes(seed, home, file))
            continue;
        struct verdict own =
            rest_of_file(checks, file, folder_document(seed, file), folder_document(home, file));
        if (own.outcome < verdict->outcome)
            *verdict = own;
    }
    return true;
}

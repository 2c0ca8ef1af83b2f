/* Checks of lines and paragraphs. */
#include "actors/judge/author/suggest.h"
#include "actors/judge/check/content.h"
#include "actors/judge/value.h"

/* The texts that changes name, each with how many copies of it were gained. */
static json_t *tally_growth(const struct changes *changes)
{
    json_t *growth = json_object();
    EACH_CHANGE (change, changes) {
        if (change->unit != UNIT_LINE && change->unit != UNIT_PARAGRAPH &&
            change->unit != UNIT_ASIDE)
            continue;
        if (change->after)
            tally_add(growth, json_string_value(change->after), 1);
        if (change->before)
            tally_add(growth, json_string_value(change->before), -1);
    }
    return growth;
}

static void suggest_count(struct suggestion *suggestion, const char *member, const char *text)
{
    json_t *members = JSON_OBJECT({member, json_text(text)});
    size_t count = check_count_lines(members, diff_texts(suggestion->edit->end, SHAPE_LINES));
    suggest_check(suggestion, "line_count",
                  JSON_PUT(members, {"equals", json_integer((json_int_t)count)}));
}

void suggest_texts(struct suggestion *suggestion)
{
    json_auto_t *growth = tally_growth(suggestion->changes);
    json_auto_t *copies = tally_of(diff_texts(suggestion->edit->end, suggestion->shape));
    json_auto_t *present = json_array(), *absent = json_array();
    const char *text;
    json_t *gained;
    json_object_foreach (growth, text, gained) {
        const char *piece = json_get_text(suggestion->edit->steady_pieces, text, NULL);
        int64_t gain = json_integer_value(gained), count = json_get_int(copies, text, 0);
        suggestion->has_noisy_lines |= piece != NULL;
        if (!gain || suggestion->is_cut || (piece && suggestion->shape != SHAPE_LINES))
            continue;
        if (piece)
            suggest_count(suggestion, "contains", piece);
        else if (suggestion->shape != SHAPE_LINES)
            SUGGEST(suggestion, gain > 0 ? "paragraph_present" : "paragraph_absent",
                    {"text", json_text(text)});
        else if (*text && (count == 0 || (count == 1 && gain == 1)))
            json_array_append_new(count ? present : absent, json_text(text));
        else
            suggest_count(suggestion, "exact", text);
    }
    if (json_array_size(present))
        SUGGEST(suggestion, "lines_present", {"lines", json_incref(present)});
    if (json_array_size(absent))
        SUGGEST(suggestion, "lines_absent", {"lines", json_incref(absent)});
}

/* The op "compare". */
#include "actors/judge/author/relate.h"

json_t *serve_compare(struct order *order, struct error *err UNUSED)
{
    static const char *const names[] = {[RELATION_SAME] = "same",
                                        [RELATION_VARIANT] = "variant",
                                        [RELATION_DIFFERENT] = "different"};
    enum relation overall = RELATION_SAME;
    json_t *differences = json_array(), *mend = NULL;
    for (size_t i = 0; i < order->files.count; i++) {
        const char *file = order->files.items[i];
        if (folder_same_bytes(&order->end, &order->other, file))
            continue;
        AUTO_EDIT struct edit edit;
        edit_open(&edit, order, file);
        struct document *other = folder_document(&order->other, file);
        enum relation relation = relate(&edit, other, differences);
        if (relation == RELATION_DIFFERENT && !mend)
            mend = find_mend(&edit, other);
        overall = MAX(overall, relation);
    }
    return JSON_OBJECT({"relation", json_string(names[overall])}, {"differences", differences},
                       {"mend", mend});
}

/* The op "mutate". */
#include "actors/judge/author/mutants.h"
#include "actors/judge/author/relate.h"
#include "actors/judge/confine.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define LIMIT_MUTANTS 1000 /* once there are so many, no further file is begun */

struct trial {
    const struct edit *edit;
    json_int_t mutants;
    json_t *survivors, *variants;
};

static bool applies(const struct edit *edit, const json_t *check)
{
    if (task_check_file(check))
        return text_is(task_check_file(check), edit->file) && !task_check_needs_computer(check);
    return check_is(check, "rest_unchanged") && task_is_document(edit->file) &&
           edit->seed->shape != SHAPE_ABSENT;
}

/* The first verdict that is no pass, of the checks that look at this file. */
static struct verdict grade(const struct edit *edit, struct document *document)
{
    json_t *check;
    EACH_ITEM (check, edit->order->checks) {
        if (!applies(edit, check))
            continue;
        struct verdict verdict =
            order_judge_file(edit->order, edit->order->checks, check, edit->file, document);
        if (verdict.outcome != OUTCOME_PASSED)
            return verdict;
    }
    return (struct verdict){OUTCOME_PASSED};
}

static void try_mutant(void *arg, struct document *mutant, const char *what)
{
    struct trial *trial = arg;
    const struct edit *edit = trial->edit;
    confine_turn_to(edit->file, NULL);
    enum relation relation = relate(edit, mutant, NULL);
    trial->mutants += relation != RELATION_SAME;
    if (relation == RELATION_SAME || grade(edit, mutant).outcome != OUTCOME_PASSED)
        return;
    bool is_wrong = relation == RELATION_DIFFERENT;
    json_array_append_new(is_wrong ? trial->survivors : trial->variants,
                          JSON_OBJECT({"file", json_text(edit->file)}, {"what", json_text(what)},
                                      {"mend", is_wrong ? find_mend(edit, mutant) : NULL}));
}

json_t *serve_mutate(struct order *order, struct error *err)
{
    if (!order_has_pictures(order, err))
        return NULL;
    json_auto_t *survivors = json_array(), *variants = json_array();
    struct trial trial = {.survivors = survivors, .variants = variants};
    for (size_t i = 0; i < order->files.count && trial.mutants < LIMIT_MUTANTS; i++) {
        AUTO_EDIT struct edit edit;
        edit_open(&edit, order, order->files.items[i]);
        trial.edit = &edit;
        /* Checks that fail the solution would fail every mutant too, and seem tight. */
        struct verdict verdict = grade(&edit, edit.end);
        if (verdict.outcome != OUTCOME_PASSED)
            return error_null(err, ERROR_FAILED, "the end must pass the task's checks, but in %s",
                              verdict.text);
        if (!edit.seed->error && !edit.end->error)
            mutants_make(&edit, try_mutant, &trial);
    }
    return JSON_OBJECT({"mutants", json_integer(trial.mutants)},
                       {"survivors", json_incref(survivors)}, {"variants", json_incref(variants)});
}

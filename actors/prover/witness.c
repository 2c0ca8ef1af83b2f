/* The witness's four stages. They alone test the bundle's plain reset, on a computer that was used.
 */
#include "actors/prover/proof.h"
#include "proto/capture.h"
#include "proto/ops/tasks.h"

/* A stage needs input, of which a question's solution may have none. Shift alone does no harm. */
static json_t *list_steps(const struct proof *proof, enum stage stage)
{
    json_t *steps = json_array();
    if (stage >= STAGE_NEAR_MISS)
        json_array_append_new(steps,
                              JSON_OBJECT({"action", json_string("reset")}, {"settle", json_true()},
                                          {"settle_ms", json_integer(REPLAY_SETTLE_MS)}));
    if (stage == STAGE_AFTER_EDIT || stage == STAGE_NEAR_MISS) {
        json_array_append_new(steps, JSON_OBJECT({"action", json_string("key")},
                                                 {"keys", JSON_ARRAY(json_string("Shift"))}));
        json_array_extend(steps, stage == STAGE_AFTER_EDIT
                                     ? json_object_get(proof->task, "solution")
                                     : proof->near_miss);
    }
    return steps;
}

static void note_failure(struct proof *proof, enum stage stage, const json_t *grade)
{
    AUTO_FREE char *why = proof_explain(grade);
    if (stage == STAGE_AFTER_EDIT)
        proof_note(proof, "The witness's run failed %s", why);
    else if (stage != STAGE_SEED)
        proof_note(proof,
                   "The witness's stage %s did not hold. A reset must undo the task, so add its "
                   "files to `paths` in app.json",
                   witness_stages[stage]);
}

bool witness_task(struct proof *proof, struct error *err)
{
    AUTO_EPISODE struct episode episode = {0};
    AUTO_FREE char *record = client_new_path();
    if (!episode_start(&episode, proof->order, proof->name, err))
        return false;
    for (enum stage stage = STAGE_SEED; stage < STAGE_COUNT; stage++) {
        json_auto_t *steps = list_steps(proof, stage);
        episode_play(&episode, steps, NULL); /* the grade tells what came of it */
        json_t *arguments =
            JSON_OBJECT({"stage", json_string(witness_stages[stage])},
                        {"directory", stage == STAGE_SEED ? json_text(record) : NULL});
        json_auto_t *grade =
            proof_grade(&episode, stage == STAGE_AFTER_EDIT ? proof->answer : NULL, arguments, err);
        if (!grade && err->code != ERROR_INVALID_REQUEST)
            return false;
        if (json_get_bool(json_object_get(grade, "witness"), "held"))
            continue;
        proof->witness = JSON_OBJECT({"verdict", json_string("failed")},
                                     {"failed_stage", json_string(witness_stages[stage])});
        proof->is_flaky = true;
        if (grade)
            note_failure(proof, stage, grade);
        else
            proof_note(proof, "The witness's stage %s was refused: %s", witness_stages[stage],
                       err->text);
        return true;
    }
    proof->witness = JSON_OBJECT({"verdict", json_string("held")}, {"failed_stage", json_null()});
    return true;
}

/* A capture's folder, in its computer's run folder. The actor notes the steps there, and
 * carrel-transfer keeps the checkpoints.
 *
 * Each line of the steps has its `index` in the action log, `began_us`, `ended_us`, and one of
 * these:
 *
 *   step    an action as a batch takes it, in the screen's pixels; and the focused `window`
 *   other   what else may have changed the computer, such as "a command"
 *
 * The state has `arguments` and `state_paths` as the start was given them, `began_us`, `launched`,
 * `screen`, `checkpoints` (what a mark returns, with its `index` and `windows`), and once it has
 * stopped, that call's `result`. */
#pragma once

#define CAPTURE_FOLDER "capture"
#define CAPTURE_STATE CAPTURE_FOLDER "/state.json"
#define CONSENTS_FILE "consent.json" /* {"consents": [...]}, in the run folder and in an export */
#define CAPTURE_STEPS CAPTURE_FOLDER "/steps.jsonl"

/* The longest that a replay waits for the app, where the one who demonstrated had time to look. */
#define REPLAY_SETTLE_MS 10000

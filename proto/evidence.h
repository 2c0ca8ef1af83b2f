/* A computer's spool: the folder in which its actor keeps the evidence as it comes, and from which
 * carrel-evidence packs the archive. It is <state folder>/evidence/<computer id>/.
 *
 * Its journals only grow, a line of JSON at a time, so a kill spoils one line at most, which
 * readers skip. Lines of the action log are its entries; a later one replaces the one before it if
 * they have one index. Those of the trajectory go into the archive as they are. Each line of the
 * recordings' journal has one of these members:
 *
 *   computer  {computer_id, environment, provider, base, ...}
 *   first_frame  the file of the start's screenshot
 *   log_error why the action log stops early
 *   gap       what is missing or late, since the disk failed for a time
 *   asked     {request_id, at}: a recording is about to be asked for
 *   started   {recording_id, started_at, at}: `at` is our time, and `started_at` the computer's
 *   segment   its manifest entry, with `file` for its verified copy here, or `error` if refused
 *   ended     {ended_by, ended_at?, error?}
 *
 * All that follow an `asked` belong to that recording. */
#pragma once

#define EVIDENCE_FORMAT 1

#define EVIDENCE_FOLDER "evidence"
#define EVIDENCE_ARCHIVE_ENDING ".tar" /* a close puts the archive in the spool's place */
#define EVIDENCE_ACTIONS "actions.jsonl"
#define EVIDENCE_JOURNAL "recordings.jsonl"
#define EVIDENCE_SEGMENTS "segments"
#define EVIDENCE_TRAJECTORY "trajectory.jsonl"
#define EVIDENCE_FRAMES "frames"

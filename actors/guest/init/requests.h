/* Init's end of its links with the driver and the apps' servers (see system/link.h).
 *
 * op         from     answer
 * hello      any      {apps: [{name, declaration}]}, and for the driver the token
 * serving    server   {}; the driver hears of it
 * launch     server   {pid}
 * app        any      of the server's app, or of {app}: {launches, pid, launched_ms, running,
 *                     failure?, exit_code?, pids, service_pids, server_failures}
 * hold       server   {}; given {held}, stops or allows the restarts of its services
 * programs   any      {programs: [{name, pid, state, restarts, own}]}
 * tail       any      given {program?, from?}: {program, text, next}
 */
#pragma once

#include "actors/guest/init/program.h"
#include "proto/json.h"

/* `boot` must last. */
void requests_open(const json_t *boot);

/* Gives a starting program its link. */
bool requests_prepare(struct program *program, struct child_spec *spec, struct error *err);

/* Tells those whom the end of that program concerns. */
void requests_tell_end(const struct program *program);

/* Init's end of its links with the driver and the apps' servers (see system/link.h).
 *
 * op         from     answer
 * hello      any      {apps: [{name, declaration}]}
 * life       driver   {token, renewals}
 * serving    server   {}; the driver hears of it
 * launch     server   given {arguments?}: {pid}
 * app        any      of the server's app, or of {app}: {launches, pid, launched_ms, running,
 *                     failure?, exit_code?, pids, service_pids, server_failures, scripted}
 * ended      any      {apps}: the names of those that were launched, and have no process now
 * others     server   {pids} of all the other apps and their services
 * hold       server   {}; given {held}, stops or allows the restarts of its services
 * pause      any      {unbroken}; given {held}, stops the user's processes or lets them go on
 * seed       any      {}, after a byte with the seed's descriptor
 * scripted   server   {}; what its scripts left under its paths joins the seed, once
 * programs   any      {programs: [{name, pid, state, restarts, own}]}
 * tail       any      given {program?, from?}: {program, text, next}
 */
#pragma once

#include "actors/guest/init/program.h"
#include "proto/json.h"

/* `boot` must last. */
void requests_open(json_t *boot);

/* For a restored copy: takes its token and renewals, and writes a line end to stdout once the
 * driver has them. */
void requests_begin_life(const json_t *life);

/* Takes the home as it is now for the seed. */
bool requests_keep_seed(struct error *err);

/* Takes that of another computer instead, to which no script adds. */
void requests_adopt_seed(int fd);

/* Gives a starting program its link. */
bool requests_prepare(struct program *program, struct child_spec *spec, struct error *err);

/* Tells those whom the end of that program concerns. */
void requests_tell_end(const struct program *program);

/* What the queue's calls do. Each gets arguments that have passed the tool's schema. */
#pragma once

#include "actors/computer/reply.h"

serve_fn serve_start;                                      /* start.c */
serve_fn serve_act, serve_batch;                           /* act.c */
serve_fn serve_inspect, serve_run, serve_copy, serve_save; /* inside.c */
serve_fn serve_record;                                     /* recorder.c */
serve_fn serve_close;                                      /* close.c */

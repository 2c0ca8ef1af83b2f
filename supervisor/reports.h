/* What an actor tells the supervisor. None of it is trusted. */
#pragma once

#include "supervisor/actor.h"

/* Its first argument is the computer. */
actor_fn reports_receive;

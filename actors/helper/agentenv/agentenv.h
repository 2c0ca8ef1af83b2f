/* The provider that has agentenv build and deploy the computer, through computer.py. */
#pragma once

#include "actors/helper/provider.h"

extern const struct provider agentenv_provider;

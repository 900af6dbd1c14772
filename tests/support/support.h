/* What the unit tests share. */
#pragma once

#include "base/zone.h"

/* The instant of a time as users type it, in the named zone. */
int64_t instant_of(const char *zone_name, const char *text);

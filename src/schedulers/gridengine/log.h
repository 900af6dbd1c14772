/* Grid Engine's accounting file, with colons or as JSON lines. */
#pragma once

#include "logs/format.h"

extern const struct format gridengine_format;

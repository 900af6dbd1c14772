/* LSF's lsb.acct: quoted strings and numbers in a fixed order, with counted lists among them. */
#pragma once

#include "logs/format.h"

extern const struct format lsf_format;

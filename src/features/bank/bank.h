#pragma once

#include "api/arguments.h"
#include "features/bank/billing.h"

/* The old name of the function of `report`. */
#pragma once

#include "features/report/operations.h"

#define report_run report_operation.run

/* This header has moved. */
#pragma once

#include "schedulers/slurm/sacct/pieces.h"

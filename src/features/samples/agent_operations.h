/* Kept for its last includers. */
#pragma once

#include "api/operation.h"
#include "codec/agent_batch.h"

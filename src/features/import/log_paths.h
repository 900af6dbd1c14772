#pragma once

#include "logs/log_paths.h"

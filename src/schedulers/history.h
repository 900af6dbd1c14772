/* The former names of what is now in scheduler.h and list.h. Include those instead. */
#pragma once

#include "schedulers/list.h"

#define history_source scheduler
#define history_source_named scheduler_find

/* What the user is looking for, and which scheduler to ask. */
#pragma once

#include "schedulers/scheduler.h"

/* Its texts must last as long as the process, since another thread may read them. */
struct search {
    const struct scheduler *scheduler;
    struct query query;
};

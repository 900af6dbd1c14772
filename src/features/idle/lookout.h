/* What the agents see now of all running jobs, read from the store at once. */
#pragma once

#include "db/database.h"
#include "model/idleness.h"

typedef struct lookout lookout_t;

/* Reads the open series. The lookout lasts until the transaction ends, and the caller frees it. */
lookout_t *lookout_new(store_t *store, int64_t now_ms);
void lookout_free(lookout_t *lookout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lookout_t, lookout_free)

/* Judges a run that has not ended. */
struct idleness lookout_judge(const lookout_t *lookout, const struct run *run);

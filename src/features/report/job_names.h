/* Names some of many jobs (struct job), which must be in order of id. The caller frees each text. */
#pragma once

#include "model/job.h"

/* Returns "task" if all are tasks of one array, and else "job". It is a constant. */
const char *job_names_noun(const GPtrArray *jobs);

/* Returns how many jobs they stand for, since one record may be many waiting tasks. */
int64_t job_names_count(const GPtrArray *jobs);

/* Returns the start of a sentence, such as "Tasks 12_3, 12_7 and 12_9". Of many it names the first few. */
char *job_names_sentence(const GPtrArray *jobs);

/* Returns all their ids, with each array's tasks folded: 12_[1-3,7],15. */
char *job_names_fold(const GPtrArray *jobs);

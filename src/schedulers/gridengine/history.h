/* Grid Engine's ended jobs, from the accounting file that qacct reads. */
#pragma once

#include "schedulers/scheduler.h"

/* Gives the sink the records of one job or array. Like qacct, it reads the whole file. */
MUST_CHECK bool gridengine_read_job_records(const char *id, const struct read_options *options,
                                            const struct sink *sink, GError **error);

/* Delivers what the file has gained since the bookmark, and moves the bookmark. */
MUST_CHECK bool gridengine_read_history(const struct history_request *request, struct bookmark *bookmark,
                                        GError **error);

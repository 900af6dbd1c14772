/* The parameters with which a hook or a user names a job and says what it asks for. */
#pragma once

#include "api/operation.h"

/* The insides of the three declarations that name a run. Operations differ in which of them they require. */
#define JOB_ID_PARAMETER "job", "ID", "the job: 12, 12_3 or 12+1"
#define JOB_CLUSTER_PARAMETER "cluster", "NAME", "its cluster (default: from the config)"
#define JOB_START_PARAMETER                                                                                  \
    "start", "TIME", "the start of one of its runs (default: the latest; refund and reassign do not guess)", \
        .type = PARAMETER_TIME

/* Those three, with --job required. */
extern const struct parameter job_name_parameters[];

/* Whose job it is, and its resources. */
extern const struct parameter job_description_parameters[];

/*
 * Makes a run that has the request's job id, cluster and start, and nothing else. Its texts belong to the
 * request. Fails with ERROR_USAGE if --job is given and is not the id of one job or task.
 */
MUST_CHECK bool job_request_read_name(const struct request *request, struct run *job, GError **error);

/* Does the same, and adds what job_description_parameters say of the job. Fails for a bad --mem too. */
MUST_CHECK bool job_request_read(const struct request *request, struct run *job, GError **error);

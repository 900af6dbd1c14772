#include "features/samples/operations.h"

#include "features/report/jobs.h"
#include "features/samples/agent_operations.h"

const struct operation *const samples_operations[] = {
    &(const struct operation){ "job-history",
                               FOR_USERS,
                               READS,
                               job_history_run,
                               .summary = "Give what agents sampled of a job on its nodes",
                               { job_history_parameters } },
    &(const struct operation){ "agent-report",
                               FOR_CLUSTERS,
                               WRITES,
                               agent_report,
                               .summary = "For `agent`: apply a node's batches, each once",
                               { agent_report_parameters } },
    &(const struct operation){ "agent-list", FOR_ADMINISTRATORS, READS, agent_list },
    &(const struct operation){ "agent-forget", FOR_ADMINISTRATORS, WRITES, agent_forget },
    NULL,
};

#include "ops/operation.h"

#include "ops/import.h"
#include "ops/jobs.h"
#include "ops/report.h"

#include <string.h>

static const struct operation operations[] = {
    { "report", FOR_ANYONE, READS, report_run, report_describe_fields },
    { "jobs", FOR_ANYONE, READS, jobs_run, jobs_describe_fields },
    { "import", FOR_ADMINISTRATORS, WRITES_IN_BATCHES, import_run },
    { "import-list", FOR_ADMINISTRATORS, READS, import_list },
    { "import-undo", FOR_ADMINISTRATORS, WRITES, import_undo },
};

const struct operation *operation_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    return NULL;
}

bool operation_call(const struct operation *operation, const struct request *request, table_t *result,
                    GError **error)
{
    if (operation->permission == FOR_ADMINISTRATORS && !request->caller.is_administrator)
        return fail(error, ERROR_REFUSED, "only an administrator may run %s", operation->name);
    if (operation->transaction == WRITES_IN_BATCHES)
        return operation->run(request, result, error);

    g_autoptr(GError) failure = NULL;
    store_begin(request->store, operation->transaction == WRITES ? BEGIN_WRITE : BEGIN_READ);
    if (operation->run(request, result, &failure))
        return store_commit(request->store, error);
    /* If the store failed, that is the cause of whatever the operation then found. */
    if (store_check(request->store, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    store_rollback(request->store);
    return false;
}

#include "features/operations.h"

#include "features/accounts/operations.h"
#include "features/admin/operations.h"
#include "features/bank/operations.h"
#include "features/billing/operations.h"
#include "features/doctor/operations.h"
#include "features/idle/operations.h"
#include "features/import/operations.h"
#include "features/notices/operations.h"
#include "features/people/operations.h"
#include "features/procs/operations.h"
#include "features/projects/operations.h"
#include "features/report/operations.h"
#include "features/requests/operations.h"
#include "features/samples/operations.h"
#include "features/share/operations.h"
#include "features/sync/operations.h"

static const struct operation *const *const features[] = {
    report_operations, procs_operations,   projects_operations, people_operations,
    bank_operations,   billing_operations, requests_operations, share_operations,
    import_operations, sync_operations,    samples_operations,  idle_operations,
    admin_operations,  doctor_operations,  accounts_operations, notices_operations,
};

static void *gather(G_GNUC_UNUSED void *unused)
{
    GPtrArray *all = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
        for (const struct operation *const *operation = features[i]; *operation; operation++)
            g_ptr_array_add(all, (void *)*operation);
    g_ptr_array_add(all, NULL);
    return g_ptr_array_free(all, FALSE);
}

const struct operation *const *operations_all(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, gather, NULL);
}

const struct operation *operation_named(const char *name)
{
    for (const struct operation *const *operation = operations_all(); *operation; operation++)
        if (g_str_equal((*operation)->name, name))
            return *operation;
    return NULL;
}

#include "features/import/operations.h"

#include "client/remote.h"
#include "features/import/import.h"

const struct operation *const import_operations[] = {
    &(const struct operation){ "import",
                               FOR_CLUSTERS,
                               WRITES_IN_BATCHES,
                               remote_import,
                               .summary = "For `import`: import the parts that have been sent",
                               { upload_parameters } },
    &(const struct operation){ "import-part",
                               FOR_CLUSTERS,
                               WRITES_IN_BATCHES,
                               remote_import_part,
                               .summary = "For `import`: send one part",
                               { upload_parameters } },
    &(const struct operation){ "import-list", FOR_ADMINISTRATORS, READS, import_list,
                               .summary = "List the imports that the store holds" },
    &(const struct operation){ "import-undo",
                               FOR_ADMINISTRATORS,
                               WRITES,
                               import_undo,
                               .summary = "Take an import back",
                               { PARAMETERS({ "import", "N", "its number (default: the latest)" }) },
                               .needs_existing_store = true },
    NULL,
};

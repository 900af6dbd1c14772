/* What `project list` shows of a project beside its name and attributes, and what an import compares. */
#pragma once

#include "store/projects.h"

#define PROJECT_FIELDS 7

extern const struct project_field {
    const char *name;
    bool is_list; /* its items have commas between them */
} project_field_list[PROJECT_FIELDS];

/* The texts are in the order of that list, and last until the transaction ends. Each may be NULL. */
struct project_fields {
    const char *texts[PROJECT_FIELDS];
};

struct project_fields project_fields_of(store_t *store, const struct project *project);

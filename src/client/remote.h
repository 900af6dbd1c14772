/* Asking the site's server from a machine that has the logs or the scheduler, and both halves of `import`. */
#pragma once

#include "api/operation.h"

/* Runs an operation on the site's server. */
struct remote {
    bool (*ask)(const char *operation, const params_t *params, table_t *result, void *data, GError **error);
    void *data;
};

extern const struct parameter upload_parameters[];

/* Keeps the parcel "runs" as the next part of "upload". */
bool remote_import_part(const struct request *request, table_t *result, GError **error);

/* Imports the request's feed, else the parts of "upload"; then the complaints are notes. */
bool remote_import(const struct request *request, table_t *result, GError **error);

/* Sends all that the feed has, and imports it. */
bool remote_send_import(const struct remote *remote, const struct feed *feed, const params_t *options,
                        table_t *result, GError **error);

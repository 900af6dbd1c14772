/* Asks the site's server to run an operation. */
#pragma once

#include "core/params.h"
#include "core/table.h"

#include <sys/un.h>

/* `server` is unix:PATH. It never waits longer than `patience_ms` in all. */
bool client_ask(const char *server, const char *operation, const params_t *params, int64_t patience_ms,
                table_t *result, GError **error);

bool socket_address(const char *path, struct sockaddr_un *address, GError **error);

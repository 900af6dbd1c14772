/* Serves the operations over HTTP on a Unix socket, as /api/v1/NAME. */
#pragma once

#include "ops/operation.h"

struct server_settings {
    const char *socket_path;
    const config_t *config;
    const char *zone;                                   /* for requests that name none */
    store_t *(*open_store)(void *data, GError **error); /* called on any thread */
    void (*on_ready)(void *data);
    void *data;
};

/* Returns after SIGTERM or SIGINT, once the requests in hand are answered. */
bool server_run(const struct server_settings *settings, GError **error);

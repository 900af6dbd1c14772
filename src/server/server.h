/* Serves the operations and the dashboard over HTTP. */
#pragma once

#include "server/exchange.h"

struct server_settings {
    struct site *site;                                  /* its address is set once it is bound */
    const char *socket_path;                            /* NULL for none */
    const char *listen;                                 /* likewise */
    store_t *(*open_store)(void *data, GError **error); /* called on any thread */
    void (*on_ready)(void *data);
    void (*on_second)(void *data);
    void (*log)(const char *line, void *data);
    void *data;
};

/* Returns after SIGTERM or SIGINT, once the requests in hand are answered. */
bool server_run(const struct server_settings *settings, GError **error);

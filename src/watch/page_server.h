/* Serves one job's page to whoever has the link. */
#pragma once

#include "base/error.h"
#include "watch/job_view.h"

#include <event2/event.h>

struct page_server_settings {
    const char *address;
    int port; /* 0 for any free one */
    int64_t refresh_ms;
    job_view_t *(*take_view)(void *data);
    void *data;
};

typedef struct page_server page_server_t;

page_server_t *page_server_open(struct event_base *base, const struct page_server_settings *settings,
                                GError **error);
void page_server_close(page_server_t *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(page_server_t, page_server_close)

int page_server_port(const page_server_t *server);

/* The secret that the link carries as ?token= */
const char *page_server_token(const page_server_t *server);

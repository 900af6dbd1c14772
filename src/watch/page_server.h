/* Serves one job's web page to whoever has the link. */
#pragma once

#include "base/error.h"
#include "watch/job_view.h"

#include <event2/event.h>

struct page_server_settings {
    const char *address;
    int port;                                   /* 0 for any free one */
    int64_t refresh_ms;                         /* how often the page fetches its state */
    job_view_t *(*take_view)(const void *data); /* is called for each request; the server frees the view */
    const void *data;
};

typedef struct page_server page_server_t;

/*
 * Starts to listen and to answer from the event loop, or returns NULL. page_server_close() stops and frees
 * it.
 */
page_server_t *page_server_open(struct event_base *base, const struct page_server_settings *settings,
                                GError **error);
void page_server_close(page_server_t *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(page_server_t, page_server_close)

/* Returns the port on which it listens. */
int page_server_port(const page_server_t *server);

/* Returns the secret that the link must carry as ?token=. The server keeps it. */
const char *page_server_token(const page_server_t *server);

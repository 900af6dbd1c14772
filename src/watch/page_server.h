/* Serves one job's page to whoever has the link. */
#pragma once

#include "base/error.h"
#include "watch/job_view.h"

#include <event2/event.h>

struct site_settings {
    const char *address;
    int port; /* 0 for any free one */
    int64_t refresh_ms;
    job_view_t *(*take_view)(void *data);
    void *data;
};

typedef struct site site_t;

site_t *site_open(struct event_base *base, const struct site_settings *settings, GError **error);
void site_close(site_t *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(site_t, site_close)

int site_port(const site_t *site);

/* The secret that the link carries as ?token= */
const char *site_token(const site_t *site);

/* One request and its answer. They hold nothing of the connection, so any thread may work on them. */
#pragma once

#include "api/operation.h"
#include "client/protocol.h"

#define SESSION_COOKIE "corehour_session"

/* One HTTP request. A header that it lacks is NULL. */
struct question {
    bool is_post;
    char *path, *query;
    const char *body;
    char *accept, *authorization, *cookie, *requested_with, *proxy_user, *proxy_secret;
    int64_t peer; /* the uid at the other end of a Unix socket; else UNKNOWN */
};

/* The reply that is being made. It owns its body and its headers. */
struct answer {
    int status;
    const char *content_type;
    GString *body;
    GPtrArray *headers; /* names and values in turn */
    char *remark;       /* for the log */
};

/* What is the same for every request. */
struct site {
    const config_t *config;
    const char *zone;    /* for requests that name none */
    const char *address; /* HOST:PORT, or "off" */
    char *proxy_secret;
};

/* Adds a header, with copies of its name and its value. */
static inline void answer_add_header(struct answer *answer, const char *name, const char *value)
{
    g_ptr_array_add(answer->headers, g_strdup(name));
    g_ptr_array_add(answer->headers, g_strdup(value));
}

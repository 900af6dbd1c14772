/* Posts a form to a server on the network. libcurl is opened when it is first needed. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct http_post {
    const char *url, *authorization, *accept, *form;
    int64_t timeout_ms;
    bool recurs; /* so the connection and the certificates are kept for the next */
};

/* Follows no redirect, which could take the authorization elsewhere. */
bool http_post(const struct http_post *post, int64_t *status, GString *body, GError **error);

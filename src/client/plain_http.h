/* HTTP without TLS, through libevent. The agent uses it, since loading libcurl would double its memory. */
#pragma once

#include "client/protocol.h"

/*
 * Posts the form to a valid http:// URL, and fails with the cause if no whole answer comes in time. Each of
 * the host's addresses is tried in turn, so the request must be harmless to repeat. The caller ignores
 * SIGPIPE.
 */
bool plain_http_post(const struct http_post *post, struct http_reply *reply, GError **error) MUST_CHECK;

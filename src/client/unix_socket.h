/* HTTP on a Unix socket. It is written out because a hook has only milliseconds, and libcurl loads slowly. */
#pragma once

#include "client/protocol.h"

#include <sys/un.h>

/* Fills in the address of the socket at this path. Fails with ERROR_USAGE if that is empty or too long. */
bool socket_address(const char *path, struct sockaddr_un *address, GError **error) MUST_CHECK;

/* Posts the form to the socket at this path. Fails if no whole answer, of whatever status, comes in time. */
bool unix_socket_post(const char *path, const struct http_post *post, struct http_reply *reply,
                      GError **error) MUST_CHECK;

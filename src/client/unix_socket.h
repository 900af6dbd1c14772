/* HTTP on a Unix socket. It is written out because a hook has only milliseconds, and libcurl is slow to load.
 */
#pragma once

#include "client/protocol.h"

#include <sys/un.h>

/* Fills in the address of the socket at this path. Fails with ERROR_USAGE if the path is empty or too long.
 */
bool socket_address(const char *path, struct sockaddr_un *address, GError **error) MUST_CHECK;

/* Posts the form to the socket. Fails if no whole answer comes in time. An answer of any status is a success.
 */
bool unix_socket_post(const struct sockaddr_un *address, const struct http_post *post,
                      struct http_reply *reply, GError **error) MUST_CHECK;

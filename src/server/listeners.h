/* The sockets that the server listens on. Each returns -1 on failure. */
#pragma once

#include "base/error.h"

/* Anyone may connect, since what they may do depends on who they are. */
int listen_on_path(const char *path, GError **error);

/* HOST:PORT. `bound` is the same, with the port that was given for 0. */
int listen_on_address(const char *address, char **bound, GError **error);

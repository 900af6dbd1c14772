/* What each operation takes over HTTP, which is what the command of its name takes. */
#pragma once

#include <glib.h>

/* struct operation_help, by the operation's name. */
GHashTable *api_help_new(void);

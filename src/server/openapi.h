/* The table of operations as an OpenAPI 3.0 document. */
#pragma once

#include <glib.h>

/* `help` is that of struct site. */
void openapi_write(GString *out, GHashTable *help);

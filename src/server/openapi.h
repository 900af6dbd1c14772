/* Describes the operations, from their declarations, as an OpenAPI 3.0 document. */
#pragma once

#include <glib.h>

/* Appends the document, in JSON. */
void openapi_write(GString *out);

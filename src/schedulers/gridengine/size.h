#pragma once

#include <stdint.h>

/* The bytes in the request that the text begins with, such as 4G; UNKNOWN for NULL or anything else. */
int64_t gridengine_size(const char *text);

/* The kernel's process accounting: versions 2 and 3, in either byte order. */
#pragma once

#include "core/proc.h"

#define PACCT_RECORD 64

/* True if the bytes begin as such a file does. */
bool pacct_recognises(const void *bytes, size_t length);

/* Appends the processes of `count` records, with no tie and no names. Returns how many were no records. */
size_t pacct_decode(const void *records, size_t count, proc_list_t *list);

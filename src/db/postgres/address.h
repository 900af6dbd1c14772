/* What a postgresql:// address says. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct address {
    char *name;      /* for messages: its user, host, port and database, and nothing else */
    int64_t timeout; /* its connect_timeout, in seconds; else a minute */
};

/*
 * Fills in the address, whose name the caller frees. Returns false if the location is malformed, or if a
 * part of its password could be taken for something else.
 */
bool address_read(const char *location, struct address *address);

/* Gathers the names of the hosts that a job ran on, each once. */
#pragma once

#include <glib.h>

struct host_names {
    GHashTable *seen;
    GString *list; /* separated by commas */
};

/* Starts with no names. Free what it holds with host_names_clear(). */
void host_names_init(struct host_names *names);
void host_names_clear(struct host_names *names);

/* Forgets the names, to begin the next job. */
void host_names_reset(struct host_names *names);

/* Adds a name of this length to the list, unless it is there already. */
void host_names_add(struct host_names *names, const char *name, size_t length);

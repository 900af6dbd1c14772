/*
 * A project's attributes, such as its grant code, may change on any day. So its time falls into sections, in
 * each of which they are all the same, and an invoice keeps the sections' charges apart.
 */
#pragma once

#include "db/database.h"

/* Returns true if the project's attributes have ever changed. */
bool sections_exist(store_t *store, const char *project);

/* Returns the section that holds the instant. It is named by an instant at which its attributes first held.
 */
int64_t section_at(store_t *store, const char *project, int64_t instant);

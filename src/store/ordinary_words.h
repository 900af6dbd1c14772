/* Tells `user erase` where a name may mean something else than a person, as `storage` or `2025` may. */
#pragma once

#include <stdbool.h>

/* Returns true for a number, one or two letters, or a word that is common in a computing centre's notes. */
bool word_is_ordinary(const char *word);

/* Returns true if an attribute of this name, such as `pi` or `technical_contact`, has people as its values.
 */
bool attribute_names_people(const char *attribute);

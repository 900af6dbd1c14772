/* The site's settings, from an INI file. docs/configuration.md lists the keys. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct config config_t;

/*
 * Reads the file at `path`. With NULL it reads /etc/corehour.conf, else the user's own file, else nothing.
 * Returns NULL if a key or a value is wrong. The caller frees the config with config_free().
 */
config_t *config_load(const char *path, GError **error);
void config_free(config_t *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(config_t, config_free)

/* Returns a copy, or for NULL an empty config. The caller frees it. */
config_t *config_copy(const config_t *config);

/* Returns the value, which the config owns, or NULL if the key is not set or there is no config. */
const char *config_get(const config_t *config, const char *section, const char *key);

/* Sets a key to a copy of the value, for an option that overrides the file. */
void config_set(config_t *config, const char *section, const char *key, const char *value);

/* Returns the key's value in [cluster NAME], else in [corehour], else NULL. */
const char *config_get_for_cluster(const config_t *config, const char *cluster, const char *key);

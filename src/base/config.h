/* The site's settings, from an INI file. docs/configuration.md lists the keys. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct config config_t;

/* Reads `path`; with NULL, /etc/corehour.conf, else the user's file, else nothing. */
config_t *config_load(const char *path, GError **error);
void config_free(config_t *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(config_t, config_free)

/* NULL if the key is not set or there is no config. */
const char *config_get(const config_t *config, const char *section, const char *key);

/* The key of [cluster NAME], else of [corehour]. */
const char *config_get_for_cluster(const config_t *config, const char *cluster, const char *key);

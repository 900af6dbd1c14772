/* Finds the project that a request names, and says what the caller may see of it and how finely. */
#pragma once

#include "api/operation.h"
#include "base/zone.h"
#include "store/projects.h"

/* The inside of the declaration of an operand that names a project that exists. */
#define PROJECT_OPERAND "project", "NAME", "the project", .type = PARAMETER_PROJECT, .is_operand = true

/*
 * Returns the project that a parameter names, which must have been given. It lasts until the transaction
 * ends. If there is no such project, it returns NULL and fails with ERROR_NOT_FOUND.
 */
const struct project *project_take(const struct request *request, const char *parameter, GError **error);

/* Does the same for the parameter "project", and fails with ERROR_FORBIDDEN if the caller may not see it. */
const struct project *project_take_visible(const struct request *request, GError **error);

/* Returns the highest project that the user manages among this one and those above it, or NULL. */
const char *highest_managed_by(store_t *store, const char *user, const char *project);

/*
 * Returns true if the caller is an administrator, or manages the project or one above it. It decides what
 * may be changed; sees_all_of_project() decides what is shown.
 */
bool manages_project(const struct request *request, const char *project);

/* Returns true if the caller may read all of the project: an auditor, or one who manages_project(). */
bool sees_all_of_project(const struct request *request, const char *project);

/* Returns true if the caller is a member of the project, or sees all of it. */
bool may_see_project(const struct request *request, const char *project);

/* Returns the zone of the site's config, whatever zone the request names. The caller frees it. */
zone_t *site_zone(const struct request *request);

/*
 * Returns the span widened to whole days. A member sees the others' usage only by whole days of the site's
 * zone, since the difference between two windows a second apart would show single jobs.
 */
struct span whole_days(zone_t *zone, struct span span);

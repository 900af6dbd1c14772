/* What a caller may see of a project, and how finely. */
#pragma once

#include "api/operation.h"
#include "base/zone.h"
#include "store/projects.h"

/* Administrators see all; others the projects that they are in, and all below those that they manage. */
bool may_see_project(const struct request *request, const char *project);

/* It or one above it. An administrator manages all. */
bool manages_project(const struct request *request, const char *project);

/*
 * A member sees the others' usage only by whole days of the site's own zone. The difference between two
 * windows a second apart would show single jobs.
 */
zone_t *site_zone(const struct request *request);
struct span whole_days(zone_t *zone, struct span span);

/* The parameter "project", if the caller may see it. */
const struct project *take_visible_project(const struct request *request, GError **error);

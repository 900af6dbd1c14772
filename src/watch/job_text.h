/* A job's picture as text for people: printed once, or in pieces for the full-screen view. */
#pragma once

#include "watch/job_view.h"

void job_text_print(const job_view_t *view, const zone_t *zone);

/* A bar of `cells` cells, whose empty part is drawn too. */
void append_gauge_bar(GString *out, double fraction, size_t cells);

/* A gauge on one line, with no line end. */
void append_gauge(GString *out, const struct gauge *gauge);

/* The advice and then the notes, safe to show and broken into lines of at most `width` cells. */
GPtrArray *job_text_remarks(const job_view_t *view, size_t width);

/* One metric of an array of struct point as a line of blocks, squeezed into the cells if it is longer. */
void append_sparkline(GString *out, const GArray *points, enum metric metric, double ceiling, size_t cells);

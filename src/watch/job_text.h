/* Writes a job's view as text for people: all at once, or in pieces for the full-screen view. */
#pragma once

#include "watch/job_view.h"

/* Prints the whole view on standard output, with times in the zone. */
void job_text_print(const job_view_t *view, const zone_t *zone);

/* Appends a bar of `cells` cells, whose empty part is drawn too. A fraction of NaN gives blanks. */
void append_gauge_bar(GString *out, double fraction, size_t cells);

/* Appends a gauge's label, bar and text, with no line end. */
void append_gauge(GString *out, const struct gauge *gauge);

/*
 * Returns the advice and then the notes, safe to show and broken into lines of at most `width` cells. The
 * caller frees the array.
 */
GPtrArray *job_text_remarks(const job_view_t *view, size_t width);

/*
 * Appends one metric of an array of struct point as a line of blocks, in which the highest stands for
 * `ceiling`. If there are more points than cells, each cell shows a mean.
 */
void append_sparkline(GString *out, const GArray *points, enum metric metric, double ceiling, size_t cells);

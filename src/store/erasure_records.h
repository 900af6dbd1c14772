/* Rewrites the packed records of a person whose names already lead to a pseudonym in the table `renames`. */
#pragma once

#include "store/erasure_survey.h"
#include "store/erasure_texts.h"

/* Rewrites their runs with the sums by job name, their processes and job series, and uploads that wait. */
void erase_records(store_t *store, const survey_t *survey, const char *pseudonym,
                   const struct wording *wording);

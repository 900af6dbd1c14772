/* Decides which of a person's names mean them wherever they stand in a text, and finds those texts. */
#pragma once

#include "store/erasure_survey.h"
#include "store/erasure_texts.h"

/* Which of the person's names are replaced where they stand as words in what people have typed. */
enum erased_texts { TEXTS_UNLESS_AMBIGUOUS, TEXTS_ALL, TEXTS_NONE };

/* Completes a new survey with the ambiguous words, the texts, and the projects with such words. */
void survey_texts(store_t *store, survey_t *survey, enum erased_texts texts);

/* Fills in what is to be looked for. Each name gets the pseudonym at its place, and other words the first. */
void survey_wordings(const survey_t *survey, const GPtrArray *pseudonyms, struct person_wordings *wordings);

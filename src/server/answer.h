/* Runs one request's operation, and writes its answer in the form that was asked for. */
#pragma once

#include "server/exchange.h"

enum answer_form {
    ANSWER_JSON,
    ANSWER_CSV,
    ANSWER_TEXT,    /* the columns of text with tabs between them, for hooks in languages with no JSON */
    ANSWER_WIRE,    /* a typed table, for corehour's own client */
    ANSWER_METRICS, /* Prometheus's text format */
};

/*
 * Returns the declarations of what an operation takes over HTTP: its own that are not hidden, "tz" and "csv".
 * The caller frees the array.
 */
GPtrArray *answer_parameters(const struct operation *operation);

/* Runs the operation, and fills the answer with its table or with its failure. */
void answer_request(struct answer *answer, enum answer_form form, const struct operation *operation,
                    const struct request *request);

/* Replaces whatever the answer holds with an HTTP status and a message, which goes to the log too. */
void answer_error(struct answer *answer, enum answer_form form, int status, const char *message);

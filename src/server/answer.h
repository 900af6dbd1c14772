/* Runs one request's operation and writes its answer in the form that was asked for. */
#pragma once

#include "server/exchange.h"

enum answer_form { ANSWER_JSON, ANSWER_CSV, ANSWER_TEXT, ANSWER_WIRE, ANSWER_METRICS };

void answer_request(struct answer *answer, enum answer_form form, const struct operation *operation,
                    const struct request *request);
void answer_error(struct answer *answer, enum answer_form form, int status, const char *message);

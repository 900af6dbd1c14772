/* Runs one request's operation and writes its answer. It touches nothing of HTTP, so any thread may do it. */
#pragma once

#include "ops/operation.h"

enum answer_form { ANSWER_JSON, ANSWER_TEXT, ANSWER_WIRE };

struct answer {
    enum answer_form form;
    int status;
    GString *body;
};

void answer_request(struct answer *answer, const struct operation *operation, const struct request *request);
void answer_error(struct answer *answer, int status, const char *message);
const char *answer_content_type(const struct answer *answer);

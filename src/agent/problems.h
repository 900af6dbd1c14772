/* What is wrong on this node. Each change is logged once, and each batch tells the server the whole. */
#pragma once

#include "base/quantity.h"

enum topic {
    TOPIC_ACCOUNTING,
    TOPIC_READING,
    TOPIC_RECORDS,
    TOPIC_SPOOL,
    TOPIC_SAMPLES_DROPPED,
    TOPIC_RECORDS_DROPPED,
    TOPIC_BATCH,
    TOPIC_GPUS,
    TOPICS,
};

typedef void (*log_fn)(const char *format, ...) G_GNUC_PRINTF(1, 2);

struct problems {
    log_fn log;
    char *texts[TOPICS];
    int64_t until_us[TOPICS];
};

/* A state, which lasts until it is cleared. */
void problems_set(struct problems *problems, enum topic topic, const char *format, ...) G_GNUC_PRINTF(3, 4);
void problems_clear(struct problems *problems, enum topic topic);

/* Something that has happened, which is told for an hour. */
#define problems_note(problems, topic, ...)                                                                  \
    (problems_set(problems, topic, __VA_ARGS__), problems_fade(problems, topic))
void problems_fade(struct problems *problems, enum topic topic);

/* All that hold, in one text of at most `longest` bytes. */
char *problems_text(struct problems *problems, size_t longest);

/*
 * What a probe writes to its viewer. Each line is "@corehour1 NODE " and then ^ for hello, + and a piece of a
 * sample's JSON, . and its last piece, or $ for goodbye. The mark sets the lines apart from login banners.
 * They name their node and are short, since srun mixes the output of all nodes in blocks of 1024 bytes.
 *
 * The viewer writes only a line end now and then, to show that it is alive.
 */
#pragma once

#include "model/sample.h"

#define WIRE_BEAT_MS 15000
#define WIRE_FIRST_BEAT_MS 10000 /* how long a probe waits for the first one */
#define WIRE_SILENCE_MS 60000    /* and for each later one */

enum wire_kind { WIRE_NOISE, WIRE_HELLO = '^', WIRE_PIECE = '+', WIRE_SAMPLE = '.', WIRE_GOODBYE = '$' };

/* Appends a hello or a goodbye. */
void wire_append_greeting(GString *out, const char *node, enum wire_kind kind);
void wire_append_sample(GString *out, const char *node, const struct sample *sample);

struct wire_message {
    enum wire_kind kind;
    const char *node;      /* part of the line */
    struct sample *sample; /* of WIRE_SAMPLE; the caller frees it */
};

/* Holds each node's pieces so far. */
GHashTable *wire_pieces_new(void);

/* Reads a line that has no line end, and changes it. */
struct wire_message wire_read(char *line, GHashTable *pieces);

/*
 * What a probe writes to its viewer. Each line is "@corehour1 NODE " and then one of these:
 *
 *   ^        hello
 *   +TEXT    a piece of a sample's JSON
 *   .TEXT    the sample's last piece
 *   $        goodbye
 *
 * The mark sets the lines apart from login banners. They name their node and are short, since srun mixes the
 * output of all nodes in blocks of 1024 bytes.
 *
 * The viewer writes only a heartbeat, which is a line end now and then to show that it is alive.
 */
#pragma once

#include "model/sample.h"

#define HEARTBEAT_INTERVAL_MS 15000
#define FIRST_HEARTBEAT_TIMEOUT_MS 10000 /* how long a probe waits for the first one */
#define HEARTBEAT_TIMEOUT_MS 60000       /* and for each later one */

enum probe_message_kind {
    MESSAGE_NOISE,
    MESSAGE_HELLO = '^',
    MESSAGE_PIECE = '+',
    MESSAGE_SAMPLE = '.',
    MESSAGE_GOODBYE = '$'
};

/* Appends a hello or a goodbye. */
void protocol_append_greeting(GString *out, const char *node, enum probe_message_kind kind);

/* Appends a sample, in as many lines as it takes. */
void protocol_append_sample(GString *out, const char *node, const struct sample *sample);

struct probe_message {
    enum probe_message_kind kind;
    const char *node;      /* points into the line */
    struct sample *sample; /* only with MESSAGE_SAMPLE */
};

/* Returns a table in which protocol_read() keeps each node's unfinished sample. The caller frees it. */
GHashTable *protocol_pieces_new(void);

/* Reads a line that has no line end, and changes it. The caller frees the message's sample. */
struct probe_message protocol_read(char *line, GHashTable *pieces);

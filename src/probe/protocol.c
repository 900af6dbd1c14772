#include "probe/protocol.h"

#include <string.h>

#define MARK "@corehour1 "
#define PIECE_BYTES 700 /* with the mark and a name of 255 bytes, still under 1024 */
#define MAX_SAMPLE_BYTES MIB

void protocol_append_greeting(GString *out, const char *node, enum probe_message_kind kind)
{
    g_string_append_printf(out, MARK "%s %c\n", node, kind);
}

void protocol_append_sample(GString *out, const char *node, const struct sample *sample)
{
    g_autoptr(json_t) json = shape_to_json(&sample_shape, sample);
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_ENSURE_ASCII);

    for (size_t done = 0, length = strlen(text); done < length; done += PIECE_BYTES)
        g_string_append_printf(out, MARK "%s %c%.*s\n", node,
                               length - done > PIECE_BYTES ? MESSAGE_PIECE : MESSAGE_SAMPLE, PIECE_BYTES,
                               text + done);
}

GHashTable *protocol_pieces_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

struct probe_message protocol_read(char *line, GHashTable *pieces)
{
    const struct probe_message noise = { .kind = MESSAGE_NOISE };
    char *mark = strstr(line, MARK);

    if (!mark)
        return noise;
    char *node = mark + strlen(MARK);
    char *space = strchr(node, ' ');
    if (!space || !space[1] || !strchr("^+.$", space[1]))
        return noise;
    *space = '\0';
    struct probe_message message = { .kind = (enum probe_message_kind)space[1], .node = node };
    if (message.kind == MESSAGE_HELLO || message.kind == MESSAGE_GOODBYE)
        return message;

    const char *earlier = g_hash_table_lookup(pieces, node);
    g_autofree char *text = g_strconcat(earlier ? earlier : "", space + 2, NULL);
    if (message.kind == MESSAGE_PIECE && strlen(text) < MAX_SAMPLE_BYTES) {
        g_hash_table_insert(pieces, g_strdup(node), g_steal_pointer(&text));
        return message;
    }
    g_hash_table_remove(pieces, node);
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    if (!json_is_string(json_object_get(json, "source")))
        return noise;
    message.sample = shape_from_json(&sample_shape, json);
    message.kind = MESSAGE_SAMPLE;
    return message;
}

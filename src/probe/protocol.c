#include "probe/protocol.h"

#include <string.h>

#define MARK "@corehour1 "
#define PIECE_BYTES 700 /* with the mark and a name of 255 bytes, still under 1024 */
#define MAX_SAMPLE_BYTES MIB

void wire_append_greeting(GString *out, const char *node, enum wire_kind kind)
{
    g_string_append_printf(out, MARK "%s %c\n", node, kind);
}

void wire_append_sample(GString *out, const char *node, const struct sample *sample)
{
    g_autoptr(json_t) json = shape_to_json(&sample_shape, sample);
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_ENSURE_ASCII);

    for (size_t done = 0, length = strlen(text); done < length; done += PIECE_BYTES)
        g_string_append_printf(out, MARK "%s %c%.*s\n", node,
                               length - done > PIECE_BYTES ? WIRE_PIECE : WIRE_SAMPLE, PIECE_BYTES,
                               text + done);
}

GHashTable *wire_pieces_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

struct wire_message wire_read(char *line, GHashTable *pieces)
{
    char *mark = strstr(line, MARK), *node = mark ? mark + strlen(MARK) : NULL;
    char *space = node ? strchr(node, ' ') : NULL;

    if (!space || !space[1] || !strchr("^+.$", space[1]))
        return (struct wire_message){ WIRE_NOISE };
    *space = '\0';
    struct wire_message message = { (enum wire_kind)space[1], node };
    if (message.kind == WIRE_HELLO || message.kind == WIRE_GOODBYE)
        return message;

    const char *earlier = g_hash_table_lookup(pieces, node);
    g_autofree char *text = g_strconcat(earlier ? earlier : "", space + 2, NULL);
    if (message.kind == WIRE_PIECE && strlen(text) < MAX_SAMPLE_BYTES) {
        g_hash_table_insert(pieces, g_strdup(node), g_steal_pointer(&text));
        return message;
    }
    g_hash_table_remove(pieces, node);
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    if (!json_is_string(json_object_get(json, "source")))
        return (struct wire_message){ WIRE_NOISE };
    message.sample = shape_from_json(&sample_shape, json);
    message.kind = WIRE_SAMPLE;
    return message;
}

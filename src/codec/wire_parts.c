#include "codec/wire_parts.h"

#include <string.h>

char *wire_encode(struct bytes bytes)
{
    char *text = g_base64_encode((const guchar *)bytes.data, bytes.length);

    g_strdelimit(text, "+", '-');
    g_strdelimit(text, "/", '_');
    return text;
}

char *wire_decode(const char *text, struct bytes *bytes)
{
    /* GLib refuses to decode fewer than two characters in place. */
    char *copy = g_strdup(text && strlen(text) > 1 ? text : "====");

    g_strdelimit(copy, "-", '+');
    g_strdelimit(copy, "_", '/');
    bytes->data = (const char *)g_base64_decode_inplace(copy, &bytes->length);
    return copy;
}

bool wire_check(const struct byte_reader *reader, const char *cause, GError **error)
{
    if (!reader->is_damaged)
        return true;
    return fail(error, ERROR_INPUT, "the records were not taken: %s",
                cause ? cause : "they are damaged, or from a newer corehour than the server");
}

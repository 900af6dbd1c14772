#include "codec/wire_parts.h"

#include <string.h>

/*
 * Changes the two letters in which URL-safe base64 differs from the usual kind. g_strdelimit() would take a
 * sixth of the time of `share apply` on a long queue.
 */
static void replace_letters(char *text, const char *from, const char *to)
{
    for (char *letter = strpbrk(text, from); letter; letter = strpbrk(letter + 1, from))
        *letter = *letter == from[0] ? to[0] : to[1];
}

char *wire_encode(struct bytes bytes)
{
    char *text = g_base64_encode((const guchar *)bytes.data, bytes.length);

    replace_letters(text, "+/", "-_");
    return text;
}

char *wire_decode(const char *text, struct bytes *bytes)
{
    /* GLib refuses to decode fewer than two characters in place. */
    char *copy = g_strdup(text && strlen(text) > 1 ? text : "====");

    replace_letters(copy, "-_", "+/");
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

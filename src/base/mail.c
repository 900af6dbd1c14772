#include "base/mail.h"

#include "base/text.h"

#include <string.h>

#define LONGEST_ADDRESS 254
#define LONGEST_LINE 76
#define LONGEST_PLAIN_LINE 900

/* So many bytes make an encoded word that fits on a line beside a header's name. */
#define WORD_BYTES 39

bool mail_is_address(const char *text)
{
    static const char pattern[] =
        "^(?!-)([\\pL\\pM\\pN_'+=#$&*?^{}~-]+)(\\.(?1))*@([\\pL\\pM\\pN_-]+)(\\.(?3))*\\z";

    if (strlen(text) > LONGEST_ADDRESS || !g_utf8_validate(text, -1, NULL) || strstr(text, "=?") ||
        !g_regex_match_simple(pattern, text, 0, 0))
        return false;
    g_autofree char *domain = g_hostname_to_ascii(strchr(text, '@') + 1);
    return domain != NULL;
}

char *mail_split_sender(const char *text, char **name)
{
    const char *bracket = g_str_has_suffix(text, ">") ? strrchr(text, '<') : NULL;
    g_autofree char *address = bracket ? g_strndup(bracket + 1, strlen(bracket) - 2) : g_strdup(text);

    if (!mail_is_address(address))
        return NULL;
    if (name)
        *name = bracket ? g_strstrip(g_strdelimit(g_strndup(text, bracket - text), "\"", ' ')) : NULL;
    return g_steal_pointer(&address);
}

char *mail_wire_address(const char *address)
{
    const char *after_at = strchr(address, '@') + 1;
    g_autofree char *domain = g_hostname_to_ascii(after_at);

    return g_strdup_printf("%.*s%s", (int)(after_at - address), address, domain);
}

/* Returns the text as valid UTF-8 on one line. The caller frees it. */
static char *one_line(const char *text)
{
    g_autofree char *flat = g_strstrip(g_strdelimit(g_strdup(text), "\r\n\t", ' '));
    GString *line = g_string_new(NULL);

    text_append_printable(line, flat, NULL);
    return g_string_free(line, FALSE);
}

/* Readers decode whatever looks like an encoded word, so such a text has to be encoded itself. */
static bool can_stand_plain(const char *text)
{
    return g_str_is_ascii(text) && !strstr(text, "=?") && strlen(text) < LONGEST_PLAIN_LINE;
}

/* Appends RFC 2047's encoded words, none of which may end within a character. */
static void append_encoded_words(GString *out, const char *text)
{
    while (*text) {
        const char *end = text;
        while (*end && g_utf8_next_char(end) - text <= WORD_BYTES)
            end = g_utf8_next_char(end);
        g_autofree char *encoded = g_base64_encode((const guchar *)text, end - text);
        g_string_append_printf(out, "=?UTF-8?B?%s?=%s", encoded, *end ? "\n " : "");
        text = end;
    }
}

static void append_mailbox(GString *out, const char *name, const char *address)
{
    g_autofree char *line = one_line(name ? name : "");
    g_autofree char *on_wire = mail_wire_address(address);

    /* Readers disagree on how to join several encoded words in a name, so a longer one is left out. */
    if (*line && can_stand_plain(line) && !strpbrk(line, "\"\\")) {
        g_string_append_printf(out, "\"%s\" <%s>", line, on_wire);
    } else if (*line && strlen(line) <= WORD_BYTES) {
        append_encoded_words(out, line);
        g_string_append_printf(out, "\n <%s>", on_wire);
    } else {
        g_string_append(out, on_wire);
    }
}

/* strftime() would write the names in the locale's language. */
static void append_date(GString *out, int64_t time)
{
    static const char *const days = "MonTueWedThuFriSatSun", *const months =
                                                                 "JanFebMarAprMayJunJulAugSepOctNovDec";
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(time);
    g_autofree char *rest = g_date_time_format(moment, "%Y %H:%M:%S +0000");
    const size_t day = g_date_time_get_day_of_week(moment) - 1, month = g_date_time_get_month(moment) - 1;

    g_string_append_printf(out, "%.3s, %d %.3s %s", days + 3 * day, g_date_time_get_day_of_month(moment),
                           months + 3 * month, rest);
}

static bool is_seven_bit(const char *body)
{
    size_t column = 0;

    for (const char *next = body; *next; next++) {
        column = *next == '\n' ? 0 : column + 1;
        if (column > LONGEST_PLAIN_LINE || (*next != '\n' && !g_ascii_isprint(*next)))
            return false;
    }
    return true;
}

static void append_quoted_printable(GString *out, const char *body)
{
    size_t column = 0;

    for (const char *next = body; *next; next++) {
        const bool is_last_blank = *next == ' ' && (next[1] == '\n' || !next[1]);
        const bool is_plain = g_ascii_isprint(*next) && *next != '=' && !is_last_blank;
        const size_t width = is_plain ? 1 : 3;
        if (*next == '\n') {
            g_string_append_c(out, '\n');
            column = 0;
            continue;
        }
        if (column + width >= LONGEST_LINE) {
            g_string_append(out, "=\n");
            column = 0;
        }
        g_string_append_printf(out, is_plain ? "%c" : "=%02X", (unsigned char)*next);
        column += width;
    }
}

GString *mail_write(const struct mail *mail)
{
    GString *out = g_string_new("From: ");
    g_autofree char *subject = one_line(mail->subject), *sender = mail_wire_address(mail->from);
    g_autofree char *body = g_utf8_make_valid(mail->body, -1);
    const bool is_plain = is_seven_bit(body);

    append_mailbox(out, mail->from_name, mail->from);
    for (size_t i = 0; mail->to[i]; i++) {
        g_string_append(out, i == 0 ? "\nTo: " : ",\n ");
        append_mailbox(out, i == 0 ? mail->to_name : NULL, mail->to[i]);
    }
    g_string_append(out, "\nSubject: ");
    if (can_stand_plain(subject))
        g_string_append(out, subject);
    else
        append_encoded_words(out, subject);
    g_string_append(out, "\nDate: ");
    append_date(out, mail->time);
    g_string_append_printf(out,
                           "\nMessage-ID: <%s%s>\n"
                           "Auto-Submitted: auto-generated\n"
                           "MIME-Version: 1.0\n"
                           "Content-Type: text/plain; charset=UTF-8\n"
                           "Content-Transfer-Encoding: %s\n\n",
                           mail->id, strchr(sender, '@'), is_plain ? "7bit" : "quoted-printable");
    if (is_plain)
        g_string_append(out, body);
    else
        append_quoted_printable(out, body);
    return out;
}

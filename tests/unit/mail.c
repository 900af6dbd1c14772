/* Which texts count as an address, and that no text breaks out of its header or makes a line too long. */
#include "base/mail.h"

#include <string.h>

static void test_addresses(void)
{
    static const char *const good[] = { "a@example.org", "o'neil+hpc@mail.example.org", "root@localhost",
                                        "李雷@bücher.example" };
    static const char *const bad[] = { "",
                                       "a",
                                       "a@",
                                       "@example.org",
                                       "-oQ@example.org",
                                       "a@example.org\n",
                                       "a b@example.org",
                                       "a@example.org,b@example.org",
                                       "a@example.org\nBcc: b",
                                       "|cat@example.org",
                                       "/tmp/a@example.org",
                                       "a%example.net@example.org",
                                       "example.net!a@example.org",
                                       "a@b@example.org",
                                       "a..b@example.org",
                                       "\xff@example.org",
                                       "=?UTF-8?Q?=2C?=@example.org" };

    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        g_assert_true(mail_is_address(good[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        if (mail_is_address(bad[i]))
            g_error("%s is taken for an address", bad[i]);
}

static char *random_text(void)
{
    static const char *const pieces[] = { "\n", "\r", "\r\n", "\n\n", "Bcc: b",      " ",
                                          "\"", "\\", "<",    ",",    "=?",          "?=",
                                          "é",  "李", "\xff", "\x1b", "\xe2\x80\xa8" };
    GString *text = g_string_new(NULL);

    for (int count = g_test_rand_int_range(0, 12); count > 0; count--) {
        const char *piece = pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))];
        for (int times = g_test_rand_int_range(0, 20) == 0 ? 1000 : 1; times > 0; times--)
            g_string_append(text, piece);
    }
    return g_string_free(text, FALSE);
}

static void test_no_text_adds_a_header(void)
{
    for (int round = 0; round < 500; round++) {
        g_autofree char *name = random_text(), *subject = random_text(), *body = random_text();
        g_autoptr(GString) text =
            mail_write(&(struct mail){ .from = "a@example.org",
                                       .from_name = name,
                                       .to = (const char *const[]){ "b@example.org", NULL },
                                       .to_name = name,
                                       .subject = subject,
                                       .body = body,
                                       .id = "1" });
        g_autoptr(GString) headers = g_string_new(NULL);
        g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);

        g_assert_true(g_str_is_ascii(text->str) && !strchr(text->str, '\r'));
        for (char **line = lines; *line; line++)
            g_assert_cmpuint(strlen(*line), <=, 998);
        for (char **line = lines; *line && **line; line++)
            if (**line != ' ')
                g_string_append_len(headers, *line, (gssize)strcspn(*line, " "));
        g_assert_cmpstr(headers->str, ==,
                        "From:To:Subject:Date:Message-ID:Auto-Submitted:MIME-Version:Content-Type:Content-"
                        "Transfer-Encoding:");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mail/addresses", test_addresses);
    g_test_add_func("/mail/no_text_adds_a_header", test_no_text_adds_a_header);
    return g_test_run();
}

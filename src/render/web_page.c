#include "render/web_page.h"

#include "base/embedded.h"

#include <glib.h>

char *web_fingerprint(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize length = sizeof digest;

    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

/* A single file cannot import another, so the modules are joined into one and their imports are left out. */
static char *join_modules(const char *script)
{
    g_autofree char *all =
        g_strconcat(embedded_file("web/dashboard/dom.js"), embedded_file("web/chart.js"), script, NULL);
    g_auto(GStrv) lines = g_strsplit(all, "\n", -1);

    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "import "))
            **line = '\0';
    return g_strjoinv("\n", lines);
}

static char *make_page(const char *body, const char *page_style, const char *script, const char *state,
                       int64_t refresh_ms)
{
    /* A job could be named </script>, so the data must hold no such bracket. */
    g_auto(GStrv) pieces = g_strsplit(state, "<", -1);
    g_autofree char *safe_state = g_strjoinv("\\u003c", pieces);
    g_autofree char *scripts = join_modules(script);
    g_autofree char *script_hash = web_fingerprint(scripts), *style_hash = web_fingerprint(page_style);

    return g_strdup_printf(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; connect-src 'self'; "
        "img-src data:; script-src 'sha256-%s'; style-src 'sha256-%s'\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n<title>corehour</title>\n<style>%s</style>\n%s"
        "<script id=\"state\" type=\"application/json\" data-refresh=\"%" G_GINT64_FORMAT "\">%s</script>\n"
        "<script type=\"module\">%s</script>\n</html>\n",
        script_hash, style_hash, page_style, body, refresh_ms, safe_state, scripts);
}

char *web_page(const char *body, const char *script, const char *state, int64_t refresh_ms)
{
    return make_page(body, embedded_file("web/page.css"), script, state, refresh_ms);
}

char *web_page_styled(const char *body, const char *style, const char *script, const char *state)
{
    return make_page(body, style, script, state, 0);
}

#include "server/assets.h"

#include "render/web_page.h"

#define POLICY                                                                                               \
    "default-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; img-src data:; "
#define HTML "text/html; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

EMBED(dashboard_page, "dashboard/index.html");
EMBED(dashboard_sign_in, "dashboard/sign-in.html");
EMBED(dashboard_style, "dashboard/style.css");
EMBED(dashboard_api, "dashboard/api.js");
EMBED(dashboard_app, "dashboard/app.js");
EMBED(dashboard_charts, "dashboard/charts.js");
EMBED(dashboard_explorer, "dashboard/explorer.js");
EMBED(dashboard_jobs, "dashboard/jobs.js");
EMBED(dashboard_overview, "dashboard/overview.js");
EMBED(dashboard_processes, "dashboard/processes.js");
EMBED(dashboard_project, "dashboard/project.js");
EMBED(dashboard_share, "dashboard/share.js");
EMBED(dashboard_ui, "dashboard/ui.js");
EMBED(dashboard_waste, "dashboard/waste.js");

static const struct asset {
    const char *path, *type, *text;
} assets[] = {
    { "/", HTML, dashboard_page },
    { "/style.css", "text/css; charset=utf-8", dashboard_style },
    { "/api.js", SCRIPT, dashboard_api },
    { "/app.js", SCRIPT, dashboard_app },
    { "/charts.js", SCRIPT, dashboard_charts },
    { "/explorer.js", SCRIPT, dashboard_explorer },
    { "/jobs.js", SCRIPT, dashboard_jobs },
    { "/overview.js", SCRIPT, dashboard_overview },
    { "/processes.js", SCRIPT, dashboard_processes },
    { "/project.js", SCRIPT, dashboard_project },
    { "/share.js", SCRIPT, dashboard_share },
    { "/ui.js", SCRIPT, dashboard_ui },
    { "/waste.js", SCRIPT, dashboard_waste },
};

bool assets_find(struct answer *answer, const char *path)
{
    for (const struct asset *asset = assets; asset < assets + G_N_ELEMENTS(assets); asset++) {
        if (!g_str_equal(asset->path, path))
            continue;
        answer->status = 200;
        answer->content_type = asset->type;
        g_string_assign(answer->body, asset->text);
        answer_add_header(answer, "Content-Security-Policy",
                          POLICY "script-src 'self'; style-src 'self'; connect-src 'self'");
        return true;
    }
    return false;
}

void assets_sign_in_page(struct answer *answer, bool has_bad_link)
{
    g_autofree char *style_hash = web_fingerprint(dashboard_style);
    g_autofree char *policy = g_strdup_printf(POLICY "style-src 'sha256-%s'", style_hash);

    answer->status = has_bad_link ? 401 : 200;
    answer->content_type = HTML;
    g_string_printf(
        answer->body, "%s<style>%s</style>\n%s</main>\n</html>\n", dashboard_sign_in, dashboard_style,
        has_bad_link ? "<p class=\"trouble\" role=\"alert\">That link has been used or has expired.</p>"
                     : "");
    answer_add_header(answer, "Content-Security-Policy", policy);
}

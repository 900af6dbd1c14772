#include "base/config.h"

#include "base/amount.h"
#include "base/error.h"
#include "base/gpu_kind.h"
#include "base/mail.h"
#include "base/money.h"
#include "base/text.h"
#include "base/time_text.h"

#include <string.h>

#define CLUSTER_SECTION "cluster "

struct config {
    GHashTable *values; /* "section/key" to its value */
    GPtrArray
        *cluster_keys; /* those set that a cluster may have; this spares each run of an import two lookups */
};

#define GPU_TYPES_FORM                                                                                       \
    "a list such as \"fast=h100 sxm, small=a100 1g.5gb, new=nvidia 96gb 500tflops, old=never\""

static bool parse_gpu_types(const char *text, int64_t *count)
{
    g_auto(GStrv) pairs = gpu_descriptions_parse(text);

    *count = pairs ? g_strv_length(pairs) / 2 : 0;
    return pairs != NULL;
}

static bool parse_some_time(const char *text, int64_t *seconds)
{
    return parse_timespan(text, seconds) && *seconds > 0;
}

static bool check_host_types(const char *text, G_GNUC_UNUSED int64_t *number)
{
    return g_regex_match_simple("^([^\\s,=]{1,60}=[[:alnum:]][[:alnum:]_.+-]{0,38}([\\s,]+|$))*$", text,
                                G_REGEX_RAW, 0);
}

static bool check_sender(const char *text, G_GNUC_UNUSED int64_t *number)
{
    g_autofree char *address = mail_split_sender(text, NULL);

    return address || !*text;
}

static bool check_domain(const char *text, G_GNUC_UNUSED int64_t *number)
{
    g_autofree char *address = g_strconcat("user@", text, NULL);

    return mail_is_address(address) || !*text;
}

static bool check_recipients(const char *text, G_GNUC_UNUSED int64_t *number)
{
    g_auto(GStrv) items = text_split_list(text);

    for (char **item = items; *item; item++)
        if (strpbrk(*item, "@ ") && !mail_is_address(*item))
            return false;
    return true;
}

static bool check_timespans(const char *text, int64_t *seconds)
{
    g_auto(GStrv) items = text_split_list(text);

    for (char **item = items; *item; item++)
        if (!parse_timespan(*item, seconds))
            return false;
    return true;
}

static bool check_above_zero(const char *text, int64_t *count)
{
    return parse_count(text, count) && *count > 0;
}

/* The keys that the section of each kind of notice has. */
/* clang-format off */
#define NOTICE_SETTINGS(kind) \
    { "notify " kind, "enabled", { "true", "false" } }, \
    { "notify " kind, "daily_limit", .parse = check_above_zero, "a whole number from 1 up" }
/* clang-format on */

/* Every key that a config may have. Add new ones to packaging/corehour.conf and docs/configuration.md. */
static const struct setting {
    const char *section, *key;
    const char *choices[4]; /* none: any value */
    bool (*parse)(const char *text, int64_t *number);
    const char *form; /* of what that reads */
} settings[] = {
    { "corehour", "db" },
    { "corehour", "cluster" },
    { "corehour", "tz" },
    { "corehour", "fiscal_year_start", .parse = parse_month_of_year, "a month, such as 7 or July" },
    { "corehour", "scheduler" },
    { "corehour", "project_from", { "account", "wckey" } },
    { CLUSTER_SECTION, "project_from", { "account", "wckey" } },
    { "corehour", "gpu_types", .parse = parse_gpu_types, GPU_TYPES_FORM },
    { CLUSTER_SECTION, "gpu_types", .parse = parse_gpu_types, GPU_TYPES_FORM },
    { CLUSTER_SECTION, "projects" },
    { "corehour", "server" },
    { "bank", "require_project", { "true", "false" } },
    { "bank", "warn_only", { "true", "false" } },
    { "bank", "unlimited_time", .parse = parse_long_duration, "[days-]H:MM:SS" },
    { "bank", "credit_value", .parse = parse_credit_value,
      "a number such as 0.025, above 0 and up to 100000" },
    { "bank", "currency" },
    { "bank", "site_name" },
    { "bank", "site_address" },
    { "bank", "invoice_remark" },
    { "server", "administrators" },
    { "server", "auditors" },
    { "server", "schedulers" },
    { "server", "listen" },
    { "server", "url" },
    { "server", "sync_every", .parse = parse_timespan, "a time with its unit, such as 60s" },
    { "server", "apply_every", .parse = parse_timespan, "a time with its unit, such as 60s" },
    { "server", "project_apply_every", .parse = parse_timespan, "a time with its unit, such as 60s" },
    { "server", "expire_every", .parse = parse_timespan, "a time with its unit, such as 24h" },
    { "server", "notify_every", .parse = parse_timespan, "a time with its unit, such as 5m" },
    { "server", "metrics_jobs", .parse = parse_count, "a whole number" },
    { "server", "munge", { "true", "false" } },
    { "server", "proxy_user_header" },
    { "server", "proxy_secret_file" },
    { "corehour", "token_file" },
    { "corehour", "insecure", { "true", "false" } },
    { "corehour", "munge_socket" },
    { "hooks", "on_failure", { "admit", "refuse" } },
    { "hooks", "timeout_ms", .parse = parse_count, "a whole number" },
    { "sync", "log" },
    { "bank", "hold_waiting", { "true", "false" } },
    { "share", "half_life", .parse = parse_timespan, "a time with its unit, such as 7d, or 0" },
    { "share", "horizon", .parse = parse_timespan, "a time with its unit, such as 1d" },
    { "share", "floor", .parse = parse_fraction, "from 0 to 1" },
    { "share", "by", { "project", "group", "user" } },
    { "share", "default_share", .parse = parse_amount, "a number such as 1 or 0.5" },
    { "share", "depth", .parse = parse_count, "a whole number" },
    { "expire", "jobs", .parse = parse_timespan, "a time with its unit, such as 400d" },
    { "expire", "processes", .parse = parse_timespan, "a time with its unit, such as 90d" },
    { "expire", "archive" },
    { "notify", "from", .parse = check_sender, "one address, such as HPC <hpc@example.org>" },
    { "notify", "domain", .parse = check_domain, "a domain such as example.org" },
    { "notify", "sendmail" },
    { "notify", "administrators", .parse = check_recipients, "addresses or users, with commas between" },
    { "notify", "texts" },
    NOTICE_SETTINGS("low_balance"),
    { "notify low_balance", "below", .parse = parse_percentage, "from 0% to 100%" },
    { "notify low_balance", "within", .parse = parse_timespan, "a time with its unit, such as 14d, or 0" },
    NOTICE_SETTINGS("expiring"),
    { "notify expiring", "before", .parse = check_timespans, "times with their units, such as 30d, 7d" },
    NOTICE_SETTINGS("held"),
    NOTICE_SETTINGS("request"),
    NOTICE_SETTINGS("invoice"),
    NOTICE_SETTINGS("waste"),
    { "notify waste", "min_credits", .parse = parse_amount, "an amount such as 100" },
    NOTICE_SETTINGS("idle_job"),
    { "notify idle_job", "gpus_after", .parse = parse_timespan, "a time with its unit, such as 1h, or 0" },
    { "notify idle_job", "cores_after", .parse = parse_timespan, "a time with its unit, such as 2h, or 0" },
    { "notify idle_job", "grace", .parse = parse_some_time, "a time above 0 with its unit, such as 1h" },
    { "notify idle_job", "cancel_partitions" },
    { "notify idle_job", "cancel_limit", .parse = parse_count, "a whole number" },
    { "notify idle_job", "exempt_users" },
    { "notify idle_job", "exempt_projects" },
    { "notify idle_job", "exempt_qos" },
    { "notify idle_job", "exempt_interactive", { "true", "false" } },
    { "agent", "frequency" },
    { "agent", "accounting" },
    { "agent", "accounting_file" },
    { "agent", "stagger_slot_size" },
    { "agent", "max_send_retries" },
    { "agent", "max_send_retry_delay" },
    { "agent", "spool_size" },
    { "agent", "state_folder" },
    { "agent", "as_host" },
    { "resources", "gpu_type_from" },
    { "resources", "gpu_labels" },
    { "resources", "gpu_hosts", .parse = check_host_types, "a list such as gpu0*=a100, gpu1*=h100" },
    { "resources", "licenses" },
    { "resources", "ignore" },
    { "resources", "per_slot" },
    { "resources", "per_host" },
    { "resources", "per_job" },
    { "gridengine", "complexes" },
    { "gridengine", "gpu_resource" },
    { "gridengine", "gpu_per", { "slot", "job" } },
    { "lsf", "memory_unit", { "KB", "MB", "GB" } },
    { "lsf", "memory_per", { "host", "slot", "job" } },
};

/* A mistyped key is an error, since going on without it could bill the wrong project. */
static bool check_setting(const char *section, const char *key, const char *value, GError **error)
{
    const char *kind = g_str_has_prefix(section, CLUSTER_SECTION) ? CLUSTER_SECTION : section;

    for (const struct setting *setting = settings; setting < settings + G_N_ELEMENTS(settings); setting++) {
        if (strcmp(setting->section, kind) != 0 || strcmp(setting->key, key) != 0)
            continue;
        if (setting->parse && !setting->parse(value, &(int64_t){ 0 }))
            return fail(error, ERROR_FAILED, "[%s] %s is \"%s\"; it must be %s", section, key, value,
                        setting->form);
        if (!setting->choices[0] || g_strv_contains(setting->choices, value))
            return true;
        g_autofree char *choices = g_strjoinv(" or ", (char **)setting->choices);
        return fail(error, ERROR_FAILED, "[%s] %s is \"%s\"; it must be %s", section, key, value, choices);
    }
    return fail(error, ERROR_FAILED, "[%s] has no setting named \"%s\"", section, key);
}

static bool is_cluster_key(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (g_str_equal(settings[i].section, CLUSTER_SECTION) && g_str_equal(settings[i].key, key))
            return true;
    return false;
}

static bool read_section(config_t *config, GKeyFile *file, const char *section, GError **error)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);
    /* A cluster answers to its name in any capitals. */
    g_autofree char *lower = g_ascii_strdown(section, -1);

    for (char **key = keys; *key; key++) {
        char *value = g_strstrip(g_key_file_get_value(file, section, *key, NULL));
        g_hash_table_insert(config->values, g_strconcat(lower, "/", *key, NULL), value);
        if (is_cluster_key(*key))
            g_ptr_array_add(config->cluster_keys, g_strdup(*key));
        if (!check_setting(section, *key, value, error))
            return false;
    }
    return true;
}

static bool read_file(config_t *config, const char *path, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    const char *start = g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
    if (!g_key_file_load_from_data(file, start, -1, G_KEY_FILE_NONE, error))
        return false;
    g_auto(GStrv) sections = g_key_file_get_groups(file, NULL);
    for (char **section = sections; *section; section++)
        if (!read_section(config, file, *section, error))
            return false;
    return true;
}

config_t *config_copy(const config_t *config)
{
    config_t *copy = g_new0(config_t, 1);
    GHashTableIter each;
    void *name, *value;

    copy->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    copy->cluster_keys = g_ptr_array_new_with_free_func(g_free);
    if (!config)
        return copy;
    g_hash_table_iter_init(&each, config->values);
    while (g_hash_table_iter_next(&each, &name, &value))
        g_hash_table_insert(copy->values, g_strdup(name), g_strdup(value));
    for (size_t i = 0; i < config->cluster_keys->len; i++)
        g_ptr_array_add(copy->cluster_keys, g_strdup(config->cluster_keys->pdata[i]));
    return copy;
}

config_t *config_load(const char *path, GError **error)
{
    g_autofree char *own = g_build_filename(g_get_user_config_dir(), "corehour", "corehour.conf", NULL);
    const char *const usual[] = { "/etc/corehour.conf", own };
    g_autoptr(config_t) config = config_copy(NULL);

    for (size_t i = 0; !path && i < G_N_ELEMENTS(usual); i++)
        if (g_file_test(usual[i], G_FILE_TEST_EXISTS))
            path = usual[i];
    if (path && !read_file(config, path, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&config);
}

void config_free(config_t *config)
{
    if (!config)
        return;
    g_hash_table_unref(config->values);
    g_ptr_array_unref(config->cluster_keys);
    g_free(config);
}

const char *config_get(const config_t *config, const char *section, const char *key)
{
    g_autofree char *name = g_strconcat(section, "/", key, NULL);
    const char *value = config ? g_hash_table_lookup(config->values, name) : NULL;

    return value && *value ? value : NULL;
}

void config_set(config_t *config, const char *section, const char *key, const char *value)
{
    g_hash_table_insert(config->values, g_strconcat(section, "/", key, NULL), g_strdup(value));
}

const char *config_get_for_cluster(const config_t *config, const char *cluster, const char *key)
{
    if (!config || !g_ptr_array_find_with_equal_func(config->cluster_keys, key, g_str_equal, NULL))
        return NULL;
    g_autofree char *section = g_strconcat(CLUSTER_SECTION, cluster, NULL);
    g_autofree char *lower = g_ascii_strdown(section, -1);
    const char *value = config_get(config, lower, key);

    return value ? value : config_get(config, "corehour", key);
}

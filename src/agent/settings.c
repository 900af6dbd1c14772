#include "agent/settings.h"

#include "base/time_text.h"
#include "codec/agent_batch.h"

#define USUAL_FREQUENCY 30
#define DEFAULT_STATE_FOLDER "/var/lib/corehour-agent"

const struct parameter agent_folder_parameters[] = {
    { "state-folder", "FOLDER",
      "for the spool and the agent's accounting file (default " DEFAULT_STATE_FOLDER ")" },
    { 0 },
};

struct source {
    const params_t *options;
    const config_t *config;
};

/* Returns the option's value, or else that of the config's key of that name with _ for each dash. */
static const char *text_of(struct source source, const char *option)
{
    g_autofree char *key = g_strdelimit(g_strdup(option), "-", '_');

    return params_has(source.options, option) ? params_get(source.options, option)
                                              : config_get(source.config, "agent", key);
}

static bool refuse(struct source source, const char *option, const char *form, GError **error)
{
    g_autofree char *key = g_strdelimit(g_strdup(option), "-", '_');

    if (params_has(source.options, option))
        return fail(error, ERROR_USAGE, "--%s takes %s, not \"%s\"", option, form, text_of(source, option));
    return fail(error, ERROR_FAILED, "[agent] %s is \"%s\"; it must be %s", key, text_of(source, option),
                form);
}

static bool parse_delay(const char *text, int64_t *milliseconds)
{
    return parse_interval(text, BARE_IS_SECONDS, milliseconds);
}

static bool parse_whole_seconds(const char *text, int64_t *seconds)
{
    int64_t milliseconds;

    if (!parse_delay(text, &milliseconds) || milliseconds % 1000 != 0)
        return false;
    *seconds = milliseconds / 1000;
    return true;
}

/* A slot is a number of milliseconds, which "ms" may follow. */
static bool parse_slot(const char *text, int64_t *microseconds)
{
    return scan_scaled(&text, 1000, microseconds) && (!*text || g_str_equal(text, "ms"));
}

static bool parse_bytes(const char *text, int64_t *bytes)
{
    return parse_size(text, 1, bytes);
}

static bool parse_mode(const char *text, int64_t *mode)
{
    static const char *const names[] = {
        [ACCOUNTING_AUTO] = "auto", [ACCOUNTING_FOLLOW] = "follow", [ACCOUNTING_OFF] = "off"
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(text, names[i])) {
            *mode = (int64_t)i;
            return true;
        }
    }
    return false;
}

static bool read_numbers(struct source source, struct agent_settings *settings, GError **error)
{
    int64_t frequency, mode;
    const struct {
        const char *option;
        int64_t *number, usual, smallest, largest;
        bool (*parse)(const char *text, int64_t *number);
        const char *form;
    } numbers[] = {
        { "frequency", &frequency, USUAL_FREQUENCY, 0, LONGEST_INTERVAL, parse_whole_seconds,
          "whole seconds from 0 to 3600" },
        { "stagger-slot-size", &settings->slot_us, 1000, 0, 1000000, parse_slot,
          "milliseconds from 0 to 1000" },
        { "max-send-retries", &settings->retries, 3, 0, 1000, parse_count, "a whole number from 0 to 1000" },
        { "max-send-retry-delay", &settings->retry_delay_ms, 5000, 0, HOUR * 1000, parse_delay,
          "seconds from 0 to 3600" },
        { "spool-size", &settings->spool_bytes, 64 * MIB, KIB, 1024 * GIB, parse_bytes,
          "a size from 1K to 1T, such as 64M" },
        { "accounting", &mode, ACCOUNTING_AUTO, 0, ACCOUNTING_OFF, parse_mode, "auto, follow or off" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        const char *text = text_of(source, numbers[i].option);
        int64_t *number = numbers[i].number;
        *number = numbers[i].usual;
        if (text && (!numbers[i].parse(text, number) || *number < numbers[i].smallest ||
                     *number > numbers[i].largest))
            return refuse(source, numbers[i].option, numbers[i].form, error);
    }
    settings->samples = frequency > 0;
    settings->interval_ms = 1000 * (settings->samples ? frequency : USUAL_FREQUENCY);
    settings->accounting = mode;
    return true;
}

bool agent_settings_read(const params_t *options, const config_t *config, struct agent_settings *settings,
                         GError **error)
{
    const struct source source = { .options = options, .config = config };
    const char *host = text_of(source, "as-host"), *folder = text_of(source, "state-folder");

    *settings = (struct agent_settings){
        .host = host ? host : g_get_host_name(),
        .state_folder = folder ? folder : DEFAULT_STATE_FOLDER,
        .accounting_file = text_of(source, "accounting-file"),
    };
    if (host && !is_host_name(host))
        return refuse(source, "as-host", "a host's name", error);
    if (!is_host_name(settings->host))
        return fail(error, ERROR_FAILED, "this machine's name is \"%s\"; give it another with --as-host",
                    settings->host);
    if (!*settings->state_folder)
        return refuse(source, "state-folder", "a folder", error);
    if (settings->accounting_file && !*settings->accounting_file)
        return refuse(source, "accounting-file", "a file", error);
    return read_numbers(source, settings, error);
}

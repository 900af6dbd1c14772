#include "formats/slurm_billing.h"

#include "formats/sacctmgr.h"

#include <string.h>

struct billing_reader {
    GArray *rates;
    GStringChunk *texts;
    GPtrArray *notes;
    const char *cluster;
    enum combining combining;
    struct rate defaults, partition; /* the latter is the one being read, if it has a name */
    int name_column, factor_column;  /* of a table of QOS; -1 outside one */
};

static struct rate cores_only(void)
{
    return (struct rate){ .parts = { [RATE_CORE] = MILLION, [RATE_FACTOR] = UNKNOWN } };
}

/* A weight is for each MiB, or with a suffix for each of that size. */
static bool parse_weight(const char *text, bool is_memory, int64_t *weight)
{
    const char *suffix = text + strspn(text, "0123456789.");
    const char *units = "KMGT", *unit = *suffix ? strchr(units, g_ascii_toupper(*suffix)) : units + 1;
    double value = g_ascii_strtod(text, NULL) * MILLION;

    if (suffix == text || !unit || (*suffix && (!is_memory || suffix[1])))
        return false;
    if (is_memory)
        value *= (double)GIB / (double)(KIB << 10 * (unit - units));
    *weight = (int64_t)(MIN(value, 1e16) + 0.5); // NOLINT: not negative
    return value < 1e15;
}

static bool read_weights(struct billing_reader *reader, const char *list, GError **error)
{
    static const char *const names[] = {
        [RATE_CORE] = "cpu", [RATE_GPU] = "gres/gpu", [RATE_GIB] = "mem", [RATE_NODE] = "node"
    };
    g_auto(GStrv) items = g_strsplit_set(list, ",\"", -1);

    memset(reader->partition.parts, 0, RATE_FACTOR * sizeof(int64_t));
    for (char **item = items; *item; item++) {
        char *value = strchr(*item, '=');
        size_t part = 0;
        if (!value)
            continue;
        *value++ = '\0';
        while (part < G_N_ELEMENTS(names) && g_ascii_strcasecmp(names[part], *item) != 0)
            part++;
        if (part == G_N_ELEMENTS(names))
            g_ptr_array_add(reader->notes,
                            g_strdup_printf("partition %s has a weight for %s, which corehour does not price",
                                            reader->partition.partition, *item));
        else if (!parse_weight(value, part == RATE_GIB, &reader->partition.parts[part]))
            return fail(error, ERROR_INPUT, "\"%s\" is not a weight for %s", value, *item);
    }
    return true;
}

static void end_partition(struct billing_reader *reader)
{
    if (reader->partition.partition && g_ascii_strcasecmp(reader->partition.partition, "DEFAULT") == 0)
        reader->defaults = reader->partition;
    else if (reader->partition.partition)
        g_array_append_val(reader->rates, reader->partition);
    reader->partition = reader->defaults;
    reader->partition.partition = NULL;
}

static bool read_setting(struct billing_reader *reader, const char *key, const char *value, GError **error)
{
    g_autofree char *capitals = g_ascii_strup(value, -1);

    if (g_ascii_strcasecmp(key, "PartitionName") == 0) {
        end_partition(reader);
        reader->partition.partition = g_string_chunk_insert(reader->texts, value);
    } else if (g_ascii_strcasecmp(key, "ClusterName") == 0) {
        reader->cluster = g_string_chunk_insert(reader->texts, value);
    } else if (g_ascii_strcasecmp(key, "PriorityFlags") == 0 && strstr(capitals, "MAX_TRES")) {
        reader->combining = strstr(capitals, "MAX_TRES_GRES") ? COMBINE_LARGEST_PLUS_GPUS : COMBINE_LARGEST;
    } else if (g_ascii_strcasecmp(key, "TRESBillingWeights") == 0 && reader->partition.partition &&
               strchr(value, '=')) {
        return read_weights(reader, value, error);
    }
    return true;
}

static bool read_settings(struct billing_reader *reader, char *line, GError **error)
{
    g_autoptr(GRegex) setting = g_regex_new("(\\w+)(?: += +|=)(\\S+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    *strchrnul(line, '#') = '\0';
    for (g_regex_match(setting, line, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *key = g_match_info_fetch(match, 1), *value = g_match_info_fetch(match, 2);
        if (!read_setting(reader, key, value, error))
            return false;
    }
    return true;
}

static bool add_factor(struct billing_reader *reader, const char *qos, const char *factor, GError **error)
{
    struct rate rate = rate_with_no_parts();

    end_partition(reader);
    rate.qos = g_string_chunk_insert(reader->texts, qos);
    if (!parse_weight(factor && *factor ? factor : "1", false, &rate.parts[RATE_FACTOR]))
        return fail(error, ERROR_INPUT, "\"%s\" is not a usage factor", factor);
    g_array_append_val(reader->rates, rate);
    return true;
}

static bool read_qos_row(struct billing_reader *reader, const char *line, GError **error)
{
    g_auto(GStrv) cells = g_strsplit(line, "|", -1);
    int count = (int)g_strv_length(cells);

    if (!g_strv_contains((const char *const *)cells, "UsageFactor"))
        return MIN(reader->name_column, reader->factor_column) < 0 ||
               MAX(reader->name_column, reader->factor_column) >= count ||
               add_factor(reader, cells[reader->name_column], cells[reader->factor_column], error);
    for (int i = 0; i < count; i++) {
        reader->name_column = strcmp(cells[i], "Name") == 0 ? i : reader->name_column;
        reader->factor_column = strcmp(cells[i], "UsageFactor") == 0 ? i : reader->factor_column;
    }
    return true;
}

static bool read_line(struct billing_reader *reader, char *line, GError **error)
{
    g_autoptr(GHashTable) options = NULL;
    const char *title, *name;

    if (sacctmgr_parse_line(line, &title, &name, &options))
        return g_ascii_strcasecmp(title, "QOS") != 0 ||
               add_factor(reader, name, g_hash_table_lookup(options, "usagefactor"), error);
    if (strchr(line, '|') && *line != '#' && (strstr(line, "UsageFactor") || reader->factor_column >= 0))
        return read_qos_row(reader, line, error);
    return read_settings(reader, line, error);
}

bool slurm_read_billing(const char *text, GArray *rates, GStringChunk *texts, GPtrArray *notes,
                        GError **error)
{
    struct billing_reader reader = { rates,
                                     texts,
                                     notes,
                                     .defaults = cores_only(),
                                     .partition = cores_only(),
                                     .name_column = -1,
                                     .factor_column = -1 };
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (size_t i = 0; lines[i]; i++) {
        if (!read_line(&reader, g_strstrip(lines[i]), error)) {
            g_prefix_error(error, "line %zu: ", i + 1);
            return false;
        }
    }
    end_partition(&reader);
    for (size_t i = 0; i < rates->len; i++) {
        struct rate *rate = &g_array_index(rates, struct rate, i);
        rate->cluster = reader.cluster;
        rate->parts[RATE_COMBINING] = rate->partition ? (int64_t)reader.combining : UNKNOWN;
    }
    return rates->len > 0 || fail(error, ERROR_INPUT, "it names no partition and no QOS");
}

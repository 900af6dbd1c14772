#include "watch/screen.h"

#include "base/text.h"
#include "render/encode.h"
#include "render/terminal.h"
#include "watch/job_tables.h"
#include "watch/job_text.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define REMARK_LINES 5
#define LONGEST_NAME 18
#define LONGEST_CELL 24
#define BAR_CELLS 8

enum { BAR_COLOUR = 1, REMARK_COLOUR };
enum screen_page { PAGE_NODES, PAGE_GPUS, PAGE_PROCESSES, PAGE_ADVICE, PAGES };

struct job_screen {
    struct event_base *base;
    const timeline_t *timeline;
    const zone_t *zone;
    SCREEN *terminal;
    struct event *keys, *resize;
    enum screen_page page;
    enum node_order order;
    enum metric metric; /* that the nodes' sparklines show */
    int first_row, visible_rows;
};

static const char *const metric_names[METRICS] = { "cores", "memory", "read", "write", "GPU", "GPU memory" };

/* Appends the text, cut or padded to exactly `width` cells. */
static void append_fitted(GString *out, const char *text, size_t width, bool to_the_right)
{
    g_autoptr(GString) safe = g_string_new(NULL);

    text_append_printable(safe, text, NULL);
    while (text_width(safe->str) > width)
        g_string_truncate(safe, g_utf8_prev_char(safe->str + safe->len) - safe->str);
    int gap = (int)(width - text_width(safe->str));
    g_string_append_printf(out, "%*s%s%*s", to_the_right ? gap : 0, "", safe->str, to_the_right ? 0 : gap,
                           "");
}

/*
 * Returns what a full cell of a sparkline stands for: what the node was given, else the most that any node
 * has shown.
 */
static double ceiling_of(const struct node_view *node, enum metric metric, double highest)
{
    if (metric == METRIC_CORES && node->allocation->cores > 0)
        return (double)node->allocation->cores;
    if (metric == METRIC_MEMORY && node->mem_limit_bytes > 0)
        return (double)node->mem_limit_bytes;
    return metric == METRIC_GPU ? 100 : highest;
}

static void append_figures(GString *out, const struct node_view *node, bool with_gpus)
{
    const struct sample *sample = node->sample;
    int64_t cores = node->allocation->cores, gpu_permille = sample_gpu_permille(sample);
    g_autoptr(GString) figure = g_string_new(NULL);

    g_string_printf(figure, cores > 0 ? "%.1f/%d" : "%.1f", (double)sample->millicores / MILLI, (int)cores);
    append_fitted(out, is_known(sample->millicores) ? figure->str : "", 10, true);
    g_string_append_c(out, ' ');
    append_gauge_bar(out, fraction_of(sample->millicores, quantity_times(cores, MILLI)), BAR_CELLS);
    append_size(g_string_truncate(figure, 0), sample->mem_bytes);
    append_fitted(out, is_known(sample->mem_bytes) ? figure->str : "", 10, true);
    g_string_append_c(out, ' ');
    append_gauge_bar(out, fraction_of(sample->mem_bytes, node->mem_limit_bytes), BAR_CELLS);
    g_string_printf(figure, "%.0f%%", (double)gpu_permille / 10);
    append_fitted(out, is_known(gpu_permille) ? figure->str : "", with_gpus ? 5 : 0, true);
}

static GPtrArray *node_lines(const job_view_t *view, enum metric metric, size_t width)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    size_t name_width = 4;
    double highest = 1;
    bool with_gpus = false;

    for (size_t n = 0; n < view->nodes->len; n++) {
        const struct node_view *node = job_view_node(view, n);
        name_width = CLAMP(strlen(node->name), name_width, LONGEST_NAME);
        with_gpus |= node->sample->gpus->len > 0;
        for (size_t i = 0; i < node->timeline->points->len; i++)
            highest = fmax(highest, g_array_index(node->timeline->points, struct point, i).values[metric]);
    }
    g_ptr_array_add(lines,
                    g_strdup_printf("%-*s%10s%19s%9s%s  history of %s", (int)name_width, "node", "cores",
                                    "memory", "", with_gpus ? "  GPU" : "", metric_names[metric]));
    for (size_t n = 0; n < view->nodes->len; n++) {
        const struct node_view *node = job_view_node(view, n);
        GString *line = g_string_new(NULL);
        append_fitted(line, node->name, name_width, false);
        if (node->sample->source) {
            append_figures(line, node, with_gpus);
            g_string_append(line, "  ");
            size_t used = text_width(line->str);
            append_sparkline(line, node->timeline->points, metric, ceiling_of(node, metric, highest),
                             width - MIN(width, used));
        } else {
            g_string_append(line, "  ");
            text_append_printable(line, node->sample->problem ? node->sample->problem : "connecting", NULL);
        }
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    return lines;
}

/* Writes a cell's text into `cell`, and returns it. Row 0 is the heading. */
static const char *cell_text(GString *cell, const table_t *table, size_t row, size_t column)
{
    const struct column *about = table_column(table, column);

    encode_for_people(g_string_truncate(cell, 0), about->type,
                      row ? table_row(table, row - 1)[column] : value_text(about->name), 2, NULL);
    return cell->str;
}

static GPtrArray *table_lines(const job_view_t *view, enum job_table kind)
{
    g_autoptr(table_t) table = job_table_for_people(view, kind);
    g_autofree size_t *widths = g_new0(size_t, table->columns->len);
    g_autoptr(GString) cell = g_string_new(NULL);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (size_t column = 0; column < table->columns->len; column++)
        for (size_t row = 0; row <= table_rows(table); row++)
            widths[column] =
                MAX(widths[column], MIN(text_width(cell_text(cell, table, row, column)), LONGEST_CELL));
    for (size_t row = 0; row <= table_rows(table); row++) {
        GString *line = g_string_new(table_rows(table) ? "" : "There are none.");
        for (size_t column = 0; column < table->columns->len; column++) {
            if (column > 0)
                g_string_append(line, "  ");
            append_fitted(line, cell_text(cell, table, row, column), widths[column],
                          table_column(table, column)->type != COLUMN_TEXT);
        }
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    return lines;
}

/* Returns what is shown below the heading: a line of headings, and then a line for each row. */
static GPtrArray *page_lines(const job_view_t *view, enum screen_page page, enum metric metric, size_t width)
{
    if (page == PAGE_NODES && view->nodes->len > 0)
        return node_lines(view, metric, width);
    if (page == PAGE_GPUS || page == PAGE_PROCESSES)
        return table_lines(view, page == PAGE_GPUS ? JOB_TABLE_GPUS : JOB_TABLE_PROCESSES);
    GPtrArray *lines = job_text_remarks(view, width);
    g_ptr_array_insert(lines, 0, g_strdup(lines->len ? "Advice and notes" : "There is no advice."));
    return lines;
}

static bool is_bar_character(gunichar c)
{
    return (c >= 0x2581 && c <= 0x2587) || c == 0x25a0;
}

/* Draws a line that is cut off at the edge, with its bars and sparklines in colour. */
static void draw_line(int y, attr_t style, const char *text)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    int x = 0;

    if (y < 0 || y >= LINES)
        return;
    text_append_printable(safe, text, NULL);
    move(y, 0);
    for (const char *next = safe->str; *next; next = g_utf8_next_char(next)) {
        wchar_t c = (wchar_t)g_utf8_get_char(next);
        if (wcwidth(c) < 0)
            c = '?';
        x += wcwidth(c);
        if (x > COLS)
            break;
        attrset(style | (is_bar_character(c) ? COLOR_PAIR(BAR_COLOUR) : 0));
        addnwstr(&c, 1);
    }
    if (style & A_REVERSE && x < COLS)
        hline(' ' | style, COLS - x);
    attrset(A_NORMAL);
}

/* Draws the title, the request and the gauges, and returns the first free line. */
static int draw_heading(const job_view_t *view)
{
    g_autoptr(GString) line = g_string_new("Asked for ");
    int y = 0;

    draw_line(y++, A_BOLD, view->title);
    g_string_append(line, view->request);
    draw_line(y++, A_NORMAL, line->str);
    for (size_t i = 0; i < view->gauges->len; i++) {
        append_gauge(g_string_truncate(line, 0), &g_array_index(view->gauges, struct gauge, i));
        draw_line(y++, A_NORMAL, line->str);
    }
    return y + 1;
}

/* Draws upwards from `bottom` in at most `room` lines, and returns how many it took. */
static int draw_remarks(const job_view_t *view, int bottom, int room)
{
    g_autoptr(GPtrArray) remarks = job_text_remarks(view, COLS);
    int count = CLAMP((int)remarks->len, 0, MAX(room, 0));

    for (int i = 0; i < count; i++) {
        bool is_cut = i == count - 1 && count < (int)remarks->len;
        draw_line(bottom - count + i, COLOR_PAIR(REMARK_COLOUR),
                  is_cut ? "(a shows the rest)" : remarks->pdata[i]);
    }
    return count;
}

static void draw_footer(const screen_t *screen, int rows)
{
    static const char *const orders[NODE_ORDERS] = { "outliers", "name", "cores", "memory", "GPU" };
    g_autoptr(GString) line = g_string_new("q quit  n nodes  g GPUs  p procs  a advice");

    if (screen->page == PAGE_NODES)
        g_string_append_printf(line, "  h history  s sort:%s", orders[screen->order]);
    draw_line(LINES - 1, A_REVERSE, line->str);
    g_string_printf(line, " %d/%d", MIN(rows, screen->first_row + screen->visible_rows), rows);
    attrset(A_REVERSE);
    if (rows > screen->visible_rows)
        mvaddstr(LINES - 1, MAX(0, COLS - (int)line->len), line->str);
    attrset(A_NORMAL);
}

void screen_draw(screen_t *screen)
{
    g_autoptr(job_view_t) view = job_view_of_job(screen->timeline, screen->zone);

    job_view_sort(view, screen->order);
    g_autoptr(GPtrArray) lines = page_lines(view, screen->page, screen->metric, COLS);
    int rows = (int)lines->len - 1;

    erase();
    int top = draw_heading(view);
    int room = LINES - top - 2;
    if (screen->page == PAGE_NODES && view->nodes->len > 0)
        room -= draw_remarks(view, LINES - 1, MAX(room - rows - 1, MIN(REMARK_LINES, room / 3)));
    screen->visible_rows = MAX(room, 1);
    screen->first_row = MAX(0, MIN(screen->first_row, rows - screen->visible_rows));
    draw_line(top, A_BOLD, lines->pdata[0]);
    for (int i = 0; i < MIN(room, rows - screen->first_row); i++)
        draw_line(top + 1 + i, A_NORMAL, lines->pdata[1 + screen->first_row + i]);
    draw_footer(screen, rows);
    refresh();
}

static void scroll_for(screen_t *screen, int key)
{
    const struct {
        int key, letter, rows;
    } moves[] = {
        { KEY_DOWN, 'j', 1 },
        { KEY_UP, 'k', -1 },
        { KEY_NPAGE, ' ', screen->visible_rows },
        { KEY_PPAGE, 'b', -screen->visible_rows },
        { KEY_END, '>', G_MAXINT / 2 },
        { KEY_HOME, '<', -screen->first_row },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
        if (key == moves[i].key || key == moves[i].letter)
            screen->first_row = CLAMP(screen->first_row + moves[i].rows, 0, G_MAXINT / 2);
}

static void take_key(screen_t *screen, int key)
{
    static const char page_keys[] = "ngpa";
    const char *page = key > 0 && key < 128 ? strchr(page_keys, key) : NULL;

    if (key == 'q')
        event_base_loopbreak(screen->base);
    else if (page)
        screen->page = (enum screen_page)(page - page_keys);
    else if (key == '\t')
        screen->page = (screen->page + 1) % PAGES;
    else if (key == 's')
        screen->order = (screen->order + 1) % NODE_ORDERS;
    else if (key == 'h')
        screen->metric = (screen->metric + 1) % METRICS;
    else
        scroll_for(screen, key);
    if (page || key == '\t' || key == 's')
        screen->first_row = 0;
}

static void on_keys(evutil_socket_t file, G_GNUC_UNUSED short what, void *data)
{
    screen_t *screen = data;
    struct pollfd terminal = { .fd = file, .events = POLLIN };

    if (poll(&terminal, 1, 0) > 0 && terminal.revents & (POLLHUP | POLLERR)) {
        event_base_loopbreak(screen->base);
        return;
    }
    for (int key; (key = getch()) != ERR;)
        take_key(screen, key);
    screen_draw(screen);
}

static void on_resize(G_GNUC_UNUSED evutil_socket_t signal, G_GNUC_UNUSED short what, void *data)
{
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resizeterm(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
    screen_draw(data);
}

screen_t *screen_open(struct event_base *base, const timeline_t *timeline, const zone_t *zone, GError **error)
{
    SCREEN *terminal = newterm(NULL, stdout, stdin);

    if (!terminal) {
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED,
                    "this machine does not know your terminal; try TERM=xterm");
        return NULL;
    }
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(50);
    curs_set(0);
    if (terminal_has_colour() && start_color() == OK && use_default_colors() == OK) {
        init_pair(BAR_COLOUR, COLOR_CYAN, -1);
        init_pair(REMARK_COLOUR, COLOR_YELLOW, -1);
    }
    screen_t *screen = g_new(screen_t, 1);
    *screen = (screen_t){
        .base = base,
        .timeline = timeline,
        .zone = zone,
        .terminal = terminal,
        .keys = event_new(base, STDIN_FILENO, EV_READ | EV_PERSIST, on_keys, screen),
        .resize = evsignal_new(base, SIGWINCH, on_resize, screen),
    };
    event_add(screen->keys, NULL);
    event_add(screen->resize, NULL);
    screen_draw(screen);
    return screen;
}

void screen_close(screen_t *screen)
{
    if (!screen)
        return;
    event_free(screen->keys);
    event_free(screen->resize);
    endwin();
    delscreen(screen->terminal);
    g_free(screen);
}

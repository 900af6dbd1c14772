#include "watch/screen.h"

#include "base/text.h"
#include "render/terminal.h"
#include "watch/job_text.h"
#include "watch/screen_pages.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define REMARK_LINES 5

enum { BAR_COLOUR = 1, REMARK_COLOUR };

struct job_screen {
    struct event_base *base;
    const timeline_t *timeline;
    const zone_t *zone;
    SCREEN *terminal;
    struct event *keys, *resize;
    enum screen_page page;
    enum node_order order;
    enum metric metric;
    int first_row, visible_rows;
};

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
    g_autoptr(GPtrArray) lines = screen_page_lines(view, screen->page, screen->metric, COLS);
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

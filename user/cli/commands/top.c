// SPDX-License-Identifier: GPL-2.0
/* The live view: a list of the fleet, and one process in detail. */
#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "commands/top-board.h"
#include "commands/top-detail.h"
#include "discover/fleet.h"
#include "format/screen.h"
#include "module/kernel.h"
#include "report/report.h"

#define REFRESH_NS NS_PER_S
/* However long a refresh takes, keys get a turn. */
#define MIN_REST_NS (250 * NS_PER_MS)
#define KEY_ESCAPE 27
#define KEY_CONTROL_L 12
/* A title, a heading, a note and the keys. A screen with no room for them gets only the body. */
#define NOTE_LINES 2
#define FRAME_LINES (3 + NOTE_LINES)

struct view {
	struct board board;
	/* The cursor follows this watch as the order changes. With 0 it keeps its place. */
	uint32_t chosen_id;
	int cursor, first_row;
	/* NULL while the list is shown. */
	char *detail;
	int first_line;
	bool ended;
};

static bool has_frame(void)
{
	return LINES > FRAME_LINES;
}

static int body_lines(const struct view *view)
{
	if (!has_frame())
		return LINES;
	return view->detail ? LINES - 1 : LINES - FRAME_LINES;
}

static int clamp(int value, int least, int most)
{
	return MAX(least, MIN(value, most));
}

/* Frees @text. */
static void draw_text(int y, enum style style, char *text)
{
	screen_line(y, style, text);
	free(text);
}

static char *next_line(const char *text)
{
	char *end = strchrnul(text, '\n');

	return end + !!*end;
}

/* A cure comes at the end of its sentence, so sentences are broken to fit. Tables are cut. */
static void wrap_sentences(char *text)
{
	for (char *line = text; *line; line = next_line(line)) {
		int len = strcspn(line, "\n");
		char *space = len > COLS && line[len - 1] == '.' ? memrchr(line, ' ', COLS) : NULL;

		if (space)
			*space = '\n';
	}
}

static void draw_title(const struct board *board)
{
	const char *reason;
	unsigned int refused = fleet_refused(&reason);

	if (refused)
		draw_text(0, STYLE_WARNING, format_text("%zu watched, %u refused: %s", board->count,
							refused, reason));
	else
		draw_text(0, STYLE_PLAIN,
			  format_text("mutastat top: %zu runtime%s, by %s", board->count,
				      plural(board->count), board_order_name(board)));
}

/* Frees @text. */
static void draw_prose(enum style style, char *text)
{
	const char *line = text;

	wrap_sentences(text);
	for (int y = LINES - 1 - NOTE_LINES; y < LINES - 1; y++, line = next_line(line))
		screen_line(y, style, line);
	free(text);
}

static void draw_note(const struct view *view)
{
	json_object *watch, *report, *unavailable;

	if (!view->board.count) {
		draw_prose(STYLE_PLAIN, format_text("No known runtime is running yet%s.",
						    geteuid() ? "; root sees every user's" : ""));
		return;
	}
	watch = kernel_watch(view->board.rows[view->cursor].watch_id, false);
	if (!watch)
		return;
	report = report_watch(watch);
	unavailable = get(report, "unavailable");
	/* Go lacks only the effective curve, which leaves no gap in its row. */
	if (get(unavailable, "cpu") || get(unavailable, "stalls"))
		draw_prose(STYLE_WARNING,
			   format_text("Unavailable: %s.", text_of(unavailable, "effective").text));
	else
		draw_prose(STYLE_PLAIN, format_text("%s", text_of(report, "verdict").text));
	json_object_put(report);
	json_object_put(watch);
}

static void place_cursor(struct view *view)
{
	struct row *chosen = board_find(&view->board, view->chosen_id);
	int count = view->board.count, height = body_lines(view);

	view->cursor = chosen ? chosen - view->board.rows : clamp(view->cursor, 0, count - 1);
	view->first_row = clamp(view->first_row, view->cursor - height + 1, view->cursor);
	view->first_row = clamp(view->first_row, 0, count - height);
}

static void draw_list(struct view *view)
{
	int y = has_frame() ? 2 : 0, end;

	place_cursor(view);
	end = MIN(view->first_row + body_lines(view), (int)view->board.count);
	for (int i = view->first_row; i < end; i++)
		draw_text(y++, i == view->cursor ? STYLE_SELECTED : STYLE_PLAIN,
			  board_line(&view->board.rows[i]));
	if (!has_frame())
		return;
	draw_title(&view->board);
	draw_text(1, STYLE_HEADING, board_heading(&view->board));
	draw_note(view);
	screen_line(LINES - 1, STYLE_HEADING, "q quit   Up/Down move   Enter details   s/S sort");
}

static void draw_detail(struct view *view)
{
	int count = 0, height = body_lines(view), y;

	for (const char *line = view->detail; *line; line = next_line(line))
		count++;
	view->first_line = clamp(view->first_line, 0, count - height);
	y = -view->first_line;
	for (const char *line = view->detail; *line && y < height; line = next_line(line), y++)
		screen_line(y, line == view->detail ? STYLE_HEADING : STYLE_PLAIN, line);
	if (!has_frame())
		return;
	draw_text(LINES - 1, view->ended ? STYLE_WARNING : STYLE_HEADING,
		  format_text("%sq quit   Esc back   Up/Down scroll (%d-%d of %d)",
			      view->ended ? "The process has ended.   " : "", view->first_line + 1,
			      MIN(view->first_line + height, count), count));
}

static void draw(struct view *view)
{
	erase();
	if (view->detail)
		draw_detail(view);
	else
		draw_list(view);
	refresh();
}

/* The last figures of a process that has ended stay on the screen. */
static void read_detail(struct view *view)
{
	char *text = detail_text(view->chosen_id);

	view->ended = !text;
	if (text) {
		wrap_sentences(text);
		free(view->detail);
		view->detail = text;
	}
}

static void move_by(struct view *view, int lines)
{
	if (view->detail) {
		view->first_line += lines;
	} else if (view->board.count) {
		view->cursor = clamp(view->cursor + lines, 0, view->board.count - 1);
		view->chosen_id = view->board.rows[view->cursor].watch_id;
	}
}

static void open_detail(struct view *view)
{
	if (view->detail || !view->board.count)
		return;
	view->chosen_id = view->board.rows[view->cursor].watch_id;
	view->first_line = 0;
	read_detail(view);
}

static void change_order(struct view *view, int step)
{
	if (view->detail)
		return;
	view->board.order = (view->board.order + NR_COLUMNS + step) % NR_COLUMNS;
	board_sort(&view->board);
	view->chosen_id = 0;
	view->cursor = 0;
}

static void press(struct view *view, int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		move_by(view, -1);
		break;
	case KEY_DOWN:
	case 'j':
		move_by(view, 1);
		break;
	case KEY_PPAGE:
		move_by(view, -body_lines(view));
		break;
	case KEY_NPAGE:
	case ' ':
		move_by(view, body_lines(view));
		break;
	case KEY_HOME:
	case 'g':
		move_by(view, -INT32_MAX / 2);
		break;
	case KEY_END:
	case 'G':
		move_by(view, INT32_MAX / 2);
		break;
	case KEY_ENTER:
	case KEY_RIGHT:
	case '\n':
		open_detail(view);
		break;
	case KEY_ESCAPE:
	case KEY_LEFT:
	case KEY_BACKSPACE:
		free(view->detail);
		view->detail = NULL;
		break;
	case 's':
	case 'S':
		change_order(view, key == 's' ? 1 : -1);
		break;
	case KEY_CONTROL_L:
		clearok(stdscr, true);
		break;
	default:
		break;
	}
}

static void update(struct view *view, const struct invocation *call)
{
	fleet_scan(call);
	board_update(&view->board);
	if (view->detail)
		read_detail(view);
}

int command_top(const struct invocation *call)
{
	static struct view view;
	int64_t due_ns = 0;
	int key = ERR;

	/* Refuses now, and not when the first runtime appears. */
	kernel_own();
	screen_open();
	while (key != 'q' && key != 'Q') {
		int64_t start_ns = now_ns();

		if (start_ns >= due_ns) {
			update(&view, call);
			due_ns = MAX(start_ns + REFRESH_NS, now_ns() + MIN_REST_NS);
		}
		draw(&view);
		key = screen_key(due_ns);
		press(&view, key);
	}
	screen_close();
	return EXIT_SUCCESS;
}

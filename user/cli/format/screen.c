// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include "format/screen.h"

#define ESCAPE_DELAY_MS 50

static attr_t attributes[] = {
	[STYLE_PLAIN] = A_NORMAL,
	[STYLE_HEADING] = A_BOLD,
	[STYLE_SELECTED] = A_REVERSE,
	[STYLE_WARNING] = A_BOLD,
};

static volatile sig_atomic_t fatal_signal;
/* An error written on the alternate screen would vanish with it, so it waits here. */
static char held_errors[4096];
static FILE *real_stderr;

void screen_close(void)
{
	if (!real_stderr)
		return;
	endwin();
	fclose(stderr);
	stderr = real_stderr;
	real_stderr = NULL;
	fputs(held_errors, stderr);
}

static void on_termination(int number)
{
	fatal_signal = number;
}

/* endwin() is not safe here, but there is nothing left to lose. */
static void on_crash(int number)
{
	endwin();
	raise(number);
}

/* The second of the same signal acts at once. One that the caller ignores stays ignored. */
static void catch_signal(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESETHAND }, old;

	if (!sigaction(number, NULL, &old) && old.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

static void catch_signals(void)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
	static const int crashes[] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		catch_signal(endings[i], on_termination);
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
		catch_signal(crashes[i], on_crash);
}

static void add_colour(enum style style, short colour)
{
	init_pair(style, colour, -1);
	attributes[style] |= COLOR_PAIR(style);
}

static void choose_colours(void)
{
	if (*(getenv("NO_COLOR") ?: "") || !has_colors())
		return;
	start_color();
	use_default_colors();
	add_colour(STYLE_HEADING, COLOR_CYAN);
	add_colour(STYLE_WARNING, COLOR_YELLOW);
}

void screen_open(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("top needs a terminal; in a script, use 'mutastat attach' or 'mutastat serve'");
	catch_signals();
	if (newterm(NULL, stdout, stdin)) {
		real_stderr = stderr;
		stderr = must(fmemopen(held_errors, sizeof(held_errors) - 1, "w"));
		atexit(screen_close);
	}
	if (!real_stderr || !tigetstr("cup"))
		die("cannot draw on a terminal of type '%s'; set TERM, to xterm for example",
		    getenv("TERM") ?: "");
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	choose_colours();
}

void screen_line(int y, enum style style, const char *text)
{
	char *line __scoped = must(strndup(text, strcspn(text, "\n")));
	char *safe __scoped = printable_text(line);
	int columns = 0, len;
	char *start = safe, *end = safe;
	wchar_t code;

	if (move(y, 0) == ERR)
		return;
	/* ncurses would carry the rest over to the next line, and a leading accent to the last. */
	while ((len = mbtowc(&code, end, MB_CUR_MAX)) > 0 && columns + wcwidth(code) <= COLS) {
		columns += wcwidth(code);
		end += len;
		if (!columns)
			start = end;
	}
	attrset(attributes[style]);
	hline(' ', COLS);
	addnstr(start, end - start);
}

int screen_key(int64_t deadline_ns)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	int key = getch();

	if (key == ERR && !fatal_signal) {
		poll(&input, 1, MAX(deadline_ns - now_ns(), 0) / NS_PER_MS + 1);
		key = getch();
	}
	if (fatal_signal) {
		screen_close();
		raise(fatal_signal);
	}
	if (input.revents & (POLLHUP | POLLERR | POLLNVAL))
		die("the terminal has gone");
	return key;
}

// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cell.h"
#include "base/paint.h"

#define ERASE_LINE "\r\033[K"

static bool is_terminal(FILE *out)
{
	return isatty(fileno(out)) && strcmp(getenv("TERM") ?: "", "dumb");
}

void paint(FILE *out, enum paint colour, const char *format, ...)
{
	const char *no_color = getenv("NO_COLOR") ?: "";
	bool painted = colour && !no_color[0] && is_terminal(out);
	va_list args;

	if (painted)
		fprintf(out, "\033[%dm", colour);
	va_start(args, format);
	vfprintf(out, format, args);
	va_end(args);
	if (painted)
		fputs("\033[0m", out);
}

/* A job in the background would write over the prompt. */
bool progress_is_shown(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return is_terminal(stderr) && (foreground < 0 || foreground == getpgrp());
}

void progress_show(int64_t done_ns, int64_t total_ns)
{
	if (progress_is_shown())
		fprintf(stderr, ERASE_LINE "Measuring: %.0f s of %s; Ctrl-C reports now",
			(double)done_ns / NS_PER_S, duration(total_ns).text);
}

void progress_clear(void)
{
	if (progress_is_shown())
		fputs(ERASE_LINE, stderr);
}

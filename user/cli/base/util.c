// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

#include "base/util.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define LAST_CODE_POINT 0x10ffff

void *must(void *allocation)
{
	if (!allocation) {
		fputs("mutastat: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return allocation;
}

static char *format_list(const char *format, va_list args)
{
	char *text;

	return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *format_text(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = format_list(format, args);
	va_end(args);
	return text;
}

void free_text(char **text)
{
	free(*text);
}

/* The controls that reorder a line count as printable to libc. */
static bool is_printable(wchar_t code)
{
	return iswprint(code) && code != 0x61c && code != 0x200e && code != 0x200f &&
	       (code < 0x202a || code > 0x202e) && (code < 0x2066 || code > 0x2069);
}

size_t plain_length(const char *text)
{
	size_t len = 0;

	while (text[len] >= ' ' && text[len] <= '~')
		len++;
	return len;
}

static char *clean_text(const char *bytes, bool printable)
{
	size_t left = strlen(bytes);
	char *text = must(malloc(left * strlen(REPLACEMENT) + 1));
	char *end = text;

	while (left) {
		mbstate_t state = {};
		wchar_t code = (unsigned char)*bytes;
		size_t len = plain_length(bytes);
		bool valid;

		if (!len)
			len = mbrtowc(&code, bytes, left, &state);
		valid = len <= left && code <= LAST_CODE_POINT;
		if (!valid)
			len = 1;
		if (valid && (!printable || is_printable(code)))
			end = mempcpy(end, bytes, len);
		else
			end = stpcpy(end, REPLACEMENT);
		bytes += len;
		left -= len;
	}
	*end = '\0';
	return text;
}

char *valid_text(const char *bytes)
{
	return clean_text(bytes, false);
}

char *printable_text(const char *bytes)
{
	return clean_text(bytes, true);
}

/* JSON escapes only the controls below the space. A terminal obeys more. */
void print_json(FILE *out, const char *json)
{
	const char *written = json;
	wchar_t code;
	int len;

	for (; *json; json += len) {
		len = 1;
		if ((unsigned char)*json <= '~')
			continue;
		len = mbtowc(&code, json, MB_CUR_MAX);
		if (len < 0) {
			len = 1;
		} else if (!is_printable(code) && code <= UINT16_MAX) {
			fprintf(out, "%.*s\\u%04x", (int)(json - written), written, (unsigned int)code);
			written = json + len;
		}
	}
	fputs(written, out);
}

static void say_list(const char *format, va_list args)
{
	char *raw = format_list(format, args);
	char *line = printable_text(raw);

	fprintf(stderr, "mutastat: %s\n", line);
	free(line);
	free(raw);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_list(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_list(format, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void die_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_list(format, args);
	va_end(args);
	exit(EXIT_USAGE);
}

char *put_number(char *to, uint64_t value, unsigned int places)
{
	char digits[NUMBER_BYTES], *end = digits + sizeof(digits), *first = end;

	if (!value)
		places = 0;
	for (; places && value % 10 == 0; places--)
		value /= 10;
	for (; places; value /= 10) {
		*--first = '0' + value % 10;
		if (!--places)
			*--first = '.';
	}
	do {
		*--first = '0' + value % 10;
		value /= 10;
	} while (value);
	return mempcpy(to, first, end - first);
}

int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

char *installed_path(const char *relative)
{
	char *self __scoped = realpath("/proc/self/exe", NULL);

	if (!self)
		die("cannot find my own file: %s; mount /proc", strerror(errno));
	return format_text("%s/%s", dirname(dirname(self)), relative);
}

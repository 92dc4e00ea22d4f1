// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/cell.h"

struct cell printable(const char *bytes)
{
	char *cleaned __scoped = bytes[plain_length(bytes)] ? printable_text(bytes) : NULL;
	const char *text = cleaned ?: bytes;
	struct cell cell;
	size_t length = strnlen(text, sizeof(cell.text) - 1);

	/* Never in the middle of a character. */
	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	*(char *)mempcpy(cell.text, text, length) = '\0';
	return cell;
}

struct cell text_of(json_object *object, const char *key)
{
	return printable(get(object, key) ? get_text(object, key) : "-");
}

/* printf() would pad by bytes, and not by what a terminal shows. */
static int padding(const char *text, int width)
{
	wchar_t wide[sizeof(struct cell)];
	int used = plain_length(text);

	if (text[used])
		used = wcswidth(wide, mbstowcs(wide, text, ARRAY_SIZE(wide)));
	return used < width ? width - used : 0;
}

void print_padded(FILE *out, const char *text, int width)
{
	fprintf(out, "%s%*s", text, padding(text, width), "");
}

char *put_padded(char *to, const char *text, int width)
{
	int spaces = padding(text, width);

	return (char *)memset(stpcpy(to, text), ' ', spaces) + spaces;
}

struct cell integer(uint64_t value)
{
	struct cell cell;

	*put_number(cell.text, value, 0) = '\0';
	return cell;
}

/* Three digits, in the first of four @units, each a thousand of the last, that has room. */
static void put_scaled(char *to, uint64_t value, const char *const *units)
{
	unsigned int places = 0, unit = 0;
	uint64_t step = 1;

	for (; (value + step / 2) / step >= 1000 && (places || unit < 3); step *= 10) {
		unit += !places;
		places = (places + 2) % 3;
	}
	stpcpy(put_number(to, (value + step / 2) / step, places), units[unit]);
}

struct cell duration(int64_t ns)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	struct cell cell;

	cell.text[0] = '-';
	if (ns)
		put_scaled(cell.text + (ns < 0), ns < 0 ? -(uint64_t)ns : (uint64_t)ns, units);
	else
		stpcpy(cell.text, "0 s");
	return cell;
}

struct cell amount(uint64_t count)
{
	static const char *const units[] = { "", " k", " M", " G" };
	struct cell cell;

	put_scaled(cell.text, count, units);
	return cell;
}

struct cell ipc(uint64_t instructions, uint64_t cycles)
{
	struct cell cell = { "-" };

	if (cycles)
		snprintf(cell.text, sizeof(cell.text), "%.2f", (double)instructions / cycles);
	return cell;
}

struct cell duration_of(json_object *object, const char *key)
{
	return get(object, key) ? duration(get_int(object, key)) : (struct cell){ "-" };
}

/* Rounding never claims all or nothing. */
struct cell percent(double ratio)
{
	struct cell cell;

	if (ratio > 0 && ratio < 0.01)
		return (struct cell){ "<1%" };
	if (ratio > 0.99 && ratio < 1)
		return (struct cell){ ">99%" };
	snprintf(cell.text, sizeof(cell.text), "%.0f%%", 100 * ratio);
	return cell;
}

const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

struct cell percent_of(json_object *object, const char *key)
{
	return get(object, key) ? percent(get_ratio(object, key)) : (struct cell){ "-" };
}

struct cell part_of(json_object *pause, const char *key)
{
	return duration(get_int(pause, key) / NS_PER_US * NS_PER_US);
}

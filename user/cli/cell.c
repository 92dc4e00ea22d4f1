// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "cell.h"

struct cell text_of(json_object *object, const char *key)
{
	char *text __scoped = printable_text(get(object, key) ? get_text(object, key) : "-");
	struct cell cell;
	size_t length = strnlen(text, sizeof(cell.text) - 1);

	/* Never in the middle of a character. */
	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	snprintf(cell.text, sizeof(cell.text), "%.*s", (int)length, text);
	return cell;
}

/* printf() would pad by bytes, and not by what a terminal shows. */
void print_padded(FILE *out, const char *text, int width)
{
	wchar_t wide[sizeof(struct cell)];
	int used = wcswidth(wide, mbstowcs(wide, text, ARRAY_SIZE(wide)));

	fprintf(out, "%s%*s", text, used < width ? width - used : 0, "");
}

struct cell duration(int64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = ns;
	struct cell cell;
	size_t unit = 0;

	for (; value >= 999.5 && unit < ARRAY_SIZE(units) - 1; unit++)
		value /= 1000;
	snprintf(cell.text, sizeof(cell.text), value >= 999.5 ? "%.0f %s" : "%.3g %s", value,
		 ns ? units[unit] : "s");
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

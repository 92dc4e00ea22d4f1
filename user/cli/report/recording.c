// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <json_visit.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cell.h"
#include "report/recording.h"
#include "report/report.h"

/* Several times what the module can produce. A container costs far more parsed than written. */
#define MAX_RECORDING_MIB 16
#define MAX_RECORDING_BYTES (MAX_RECORDING_MIB << 20)
#define MAX_CONTAINERS 100000
#define MAX_ITEMS 4096
/* A trace spends a kilobyte of memory on each bin, and repeats the series' name in it. */
#define MAX_SERIES 32
/* So that no sum or difference of two times overflows. */
#define MAX_TIME_NS 0x1p62
#define BOM "\xef\xbb\xbf"
#define CURE "give a file that 'mutastat run -o' or 'attach -o' saved"

static bool is_within(json_object *value, double most)
{
	double number = json_object_get_double(value);

	return !value || ((json_object_is_type(value, json_type_int) ||
			   json_object_is_type(value, json_type_double)) &&
			  number >= 0 && number < most);
}

static bool is_time(json_object *value)
{
	if (json_object_is_type(value, json_type_object)) {
		for (const char *const *curve = curve_names; *curve; curve++)
			if (!is_within(get(value, *curve), MAX_TIME_NS))
				return false;
		return true;
	}
	for (size_t i = 0; i < count_items(value); i++)
		if (!is_within(item_at(value, i), MAX_TIME_NS))
			return false;
	return json_object_is_type(value, json_type_array) || is_within(value, MAX_TIME_NS);
}

static bool are_curves(json_object *rows)
{
	for (size_t i = 0; i < count_items(rows); i++)
		for (const char *const *curve = curve_names; *curve; curve++)
			if (!get_int(item_at(rows, i), "window_ns") ||
			    !is_within(get(item_at(rows, i), *curve), 1 + 1e-9))
				return false;
	return count_items(rows) <= MUTASTAT_MAX_WINDOWS;
}

static bool fits_cell(const char *bytes)
{
	char *text __scoped = printable_text(bytes ?: "");

	return strlen(text) < sizeof(struct cell);
}

static bool are_series(json_object *series)
{
	if (!json_object_is_type(series, json_type_object))
		return true;
	json_object_object_foreach(series, name, bins) {
		(void)bins;
		if (!fits_cell(name))
			return false;
	}
	return json_object_object_length(series) <= MAX_SERIES;
}

static bool is_timeline(json_object *timeline)
{
	json_object *own = get(timeline, "own"), *values = get(get(timeline, "range"), "own");

	if (count_items(own) > MAX_SERIES)
		return false;
	for (size_t i = 0; i < count_items(own); i++)
		if (!fits_cell(get_text(values, get_text(item_at(own, i), "name"))))
			return false;
	return are_series(get(timeline, "series"));
}

/* The accessors read a wrong type as 0, which would pass for a measurement. */
static bool is_sound(const char *key, json_object *value)
{
	const char *suffix = strrchr(key, '_') ?: key;

	if (count_items(value) > MAX_ITEMS)
		return false;
	if (!strcmp(suffix, "_ns") || !strcmp(suffix, "_bytes") || !strcmp(key, "counts"))
		return is_time(value);
	if (!strcmp(key, "gc_share") || !strcmp(key, "count") || !strcmp(key, "cpus") ||
	    !strcmp(key, "core_cycles") || !strcmp(key, "instructions"))
		return is_within(value, MAX_TIME_NS);
	if (!strcmp(key, "name") || !strcmp(key, "comm") || !strcmp(key, "label"))
		return fits_cell(json_object_get_string(value));
	if (!strcmp(key, "mmu"))
		return are_curves(value);
	if (!strcmp(key, "timeline"))
		return is_timeline(value);
	/* The parser takes NaN and Infinity, which are not JSON. */
	return !json_object_is_type(value, json_type_double) ||
	       __builtin_isfinite(json_object_get_double(value));
}

static int find_damage(json_object *value, int flags, json_object *parent, const char *key,
		       size_t *index, void *found)
{
	(void)parent;
	(void)index;
	if (flags == JSON_C_VISIT_SECOND || is_sound(key ?: "", value))
		return JSON_C_VISIT_RETURN_CONTINUE;
	*(const char **)found = key ?: "an array";
	return JSON_C_VISIT_RETURN_STOP;
}

/* These return what is wrong, to follow the file's name, or NULL. */

static char *examine(json_object *report)
{
	const char *damaged = NULL;

	if (json_object_is_type(get(report, "format"), json_type_int) &&
	    get_int(report, "format") > MODEL_FORMAT)
		return format_text("has format %s, and this mutastat reads %d; use a newer mutastat",
				   get_text(report, "format"), MODEL_FORMAT);
	if (get_int(report, "format") != MODEL_FORMAT || !get(report, "elapsed_ns") ||
	    !json_object_is_type(get(report, "mmu"), json_type_array) || !get(report, "roles"))
		return format_text("is not a recording; " CURE);
	json_c_visit(report, 0, find_damage, &damaged);
	return damaged ? format_text("is damaged: %.40s has an impossible value; record it again",
				     damaged) : NULL;
}

static char *parse(const char *text, size_t length, json_object **report)
{
	char *valid __scoped = NULL;
	enum json_tokener_error err;
	json_tokener *tokener;
	size_t containers = 0;

	for (size_t i = 0; i < length; i++)
		containers += text[i] == '{' || text[i] == '[';
	if (length > MAX_RECORDING_BYTES || containers > MAX_CONTAINERS)
		return format_text("is too large for a recording (%d MiB, %d objects); " CURE,
				   MAX_RECORDING_MIB, MAX_CONTAINERS);
	if (!length)
		return format_text("is empty; " CURE);
	if (text[strspn(text, " \t\r\n")] != '{')
		return format_text("is not a recording, which is JSON in UTF-8; " CURE);
	tokener = must(json_tokener_new());
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	valid = valid_text(text);
	*report = json_tokener_parse_ex(tokener, valid, strlen(valid));
	err = json_tokener_get_error(tokener);
	json_tokener_free(tokener);
	if (err == json_tokener_continue)
		return format_text("is truncated; copy or record it again");
	if (err)
		return format_text("is not a recording (JSON: %s); " CURE,
				   json_tokener_error_desc(err));
	return examine(*report);
}

static char *read_recording(const char *path, json_object **report)
{
	char *text __scoped = must(calloc(1, MAX_RECORDING_BYTES + sizeof(BOM) + 1));
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	size_t length = file ? fread(text, 1, MAX_RECORDING_BYTES + sizeof(BOM), file) : 0;
	size_t skipped = strncmp(text, BOM, strlen(BOM)) ? 0 : strlen(BOM);
	int err = !file || ferror(file) ? errno : 0;

	if (file && file != stdin)
		fclose(file);
	if (err)
		return format_text("cannot be read: %s; " CURE, strerror(err));
	return parse(text + skipped, length - skipped, report);
}

json_object *recording_load(const char *path)
{
	char *fault __scoped = NULL;
	json_object *report = NULL;

	fault = read_recording(path, &report);
	if (fault)
		die("%s %s", path, fault);
	return report;
}

static bool is_stdout(const char *path)
{
	return path && !strcmp(path, "-");
}

/* "compare --html a.json b.json c.json" is an easy slip, and a.json may have taken hours. */
static void spare_recording(const char *option, const char *path)
{
	json_object *report = NULL;
	struct stat status;

	if (!path || is_stdout(path) || stat(path, &status) || !S_ISREG(status.st_mode))
		return;
	free(read_recording(path, &report));
	if (get(report, "format"))
		die_usage("%s would overwrite the recording %s; give it another path", option, path);
	json_object_put(report);
}

void recording_check_exports(const struct options *options)
{
	if (options->json + is_stdout(options->html) + is_stdout(options->trace) > 1 ||
	    (options->html && options->trace && !strcmp(options->html, options->trace)))
		die_usage("two of -j, --html and --trace go to one place; give each its own");
	spare_recording("--html", options->html);
	spare_recording("--trace", options->trace);
}

void recording_export(const char *path, renderer render, json_object *document)
{
	char *text __scoped = NULL;
	size_t length;
	FILE *memory = must(open_memstream(&text, &length));
	int err;

	render(memory, document);
	if (ferror(memory) || fclose(memory))
		must(NULL);
	if (is_stdout(path))
		err = puts(text) < 0 || fflush(stdout) ? errno : 0;
	else
		err = output_save(path, text);
	if (err)
		die("cannot write %s: %s; give another path", path, strerror(err));
}

json_object *recording_window(json_object *report, int64_t window_ns)
{
	json_object *row;

	for (size_t i = 0; (row = item_at(get(report, "mmu"), i)); i++)
		if (get_int(row, "window_ns") == window_ns)
			break;
	return row;
}

int64_t recording_since_ns(json_object *report, json_object *object, const char *key)
{
	return get_int(object, key) - get_int(report, "start_ns");
}

// SPDX-License-Identifier: GPL-2.0
/* The input is a recording. If it loads, everything that can be made of one is made. */
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "format/html.h"
#include "format/render.h"
#include "format/trace.h"
#include "fuzz.h"
#include "report/budget.h"
#include "report/recording.h"
#include "report/report.h"

typeof(json_tokener_parse_ex) __real_json_tokener_parse_ex;

#define DELETE 0x7f

enum form { TEXT, PAGE, JSON };

static json_object *parsed;
static char *path;

/* A recording that is refused is left to the end of the process. */
json_object *__wrap_json_tokener_parse_ex(json_tokener *tokener, const char *text, int length)
{
	parsed = __real_json_tokener_parse_ex(tokener, text, length);
	return parsed;
}

static bool is_c1_control(const uint8_t *utf8)
{
	return utf8[0] == 0xc2 && utf8[1] >= 0x80 && utf8[1] < 0xa0;
}

/* Nothing but a newline may act on a terminal. JSON is only held to its own rule on controls. */
static void check_output(renderer render, json_object *report, enum form form)
{
	char *text __scoped = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	render(out, report);
	fclose(out);
	assert(form != PAGE || !strstr(text, "<script"));
	for (const uint8_t *at = (uint8_t *)text; at < (uint8_t *)text + size; at++) {
		assert(*at >= ' ' || *at == '\n');
		assert(form == JSON || (*at != DELETE && !is_c1_control(at)));
	}
}

static void output_json(FILE *out, json_object *report)
{
	output(&(struct options){ .json = true }, out, NULL, json_object_get(report));
}

static void compare_with_itself(FILE *out, const char *html)
{
	char *files[3] = {};
	FILE *real = stdout;

	files[0] = path;
	files[1] = path;
	stdout = out;
	command_compare(&(struct invocation){ .options = { .files = files, .html = html } });
	stdout = real;
}

static void compare_as_text(FILE *out, json_object *unused)
{
	compare_with_itself(out, NULL);
}

static void compare_as_page(FILE *out, json_object *unused)
{
	compare_with_itself(out, "-");
}

static void load(void *report)
{
	*(json_object **)report = recording_load(path);
}

static void add_range(void *report)
{
	int64_t elapsed_ns = get_int(report, "elapsed_ns");

	report_add_range(report, elapsed_ns / 4, elapsed_ns / 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct options budgets = {
		.budgets = { "mmu(10ms)>=50%", "mmu(1s,cpu)>0%", "gc-share<10%", "max-pause<=5ms" },
		.nr_budgets = 4,
	};
	json_object *report;

	path = fuzz_file(data, size)->path;
	parsed = NULL;
	if (!fuzz_try(load, &report)) {
		json_object_put(parsed);
		return 0;
	}
	/* The size chooses, so that an input always does the same. */
	if (size % 2)
		fuzz_try(add_range, report);
	check_output(render_report, report, TEXT);
	check_output(html_report, report, PAGE);
	check_output(trace_report, report, JSON);
	check_output(output_json, report, JSON);
	if (size / 2 % 2)
		check_output(compare_as_text, report, TEXT);
	else
		check_output(compare_as_page, report, PAGE);
	budgets_check(&budgets, report);
	json_object_put(report);
	return 0;
}

static json_object *odd_value(unsigned int *seed)
{
	static const char *const values[] = {
		"null", "true", "0", "1", "-1", "0.5", "1e-320", "1e308", "-1e308", "1000000000",
		"4611686018427387000", "9223372036854775807", "-9223372036854775808",
		"18446744073709551615", "\"\"", "\"nan\"", "\"-inf\"", "\"<script>\\u001b\\u009b\"",
		"[]", "[null]", "[1,1e308,1e308]", "[{}]", "{}", "{\"pause\":1}",
	};

	return json_tokener_parse(values[rand_r(seed) % ARRAY_SIZE(values)]);
}

static json_object *mutate_text(json_object *value, unsigned int *seed)
{
	char text[1024] = {};

	/* Some texts are shown only if they begin as expected. */
	snprintf(text, sizeof(text), "%s%s", json_object_get_string(value),
		 rand_r(seed) % 2 ? "" : "<script>\033\xc2\x9b");
	return json_object_new_string_len(text, LLVMFuzzerMutate((uint8_t *)text, strlen(text) ?: 1,
								 sizeof(text)));
}

/* Changes one value somewhere in @node. Returns a reference to what is to stand in its place. */
static json_object *mutate(json_object *node, unsigned int *seed)
{
	if (count_items(node) && rand_r(seed) % 8) {
		size_t i = rand_r(seed) % count_items(node);

		json_object_array_put_idx(node, i, mutate(item_at(node, i), seed));
		return json_object_get(node);
	}
	if (json_object_is_type(node, json_type_object) && json_object_object_length(node) &&
	    rand_r(seed) % 16) {
		int skip = rand_r(seed) % json_object_object_length(node);

		json_object_object_foreach(node, key, member) {
			if (!skip--)
				put(node, key, mutate(member, seed));
		}
		return json_object_get(node);
	}
	if (json_object_is_type(node, json_type_string) && rand_r(seed) % 2)
		return mutate_text(node, seed);
	return odd_value(seed);
}

/* Changing bytes mostly breaks the syntax, and would seldom get past the parser. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned int seed)
{
	char *text __scoped = must(strndup((char *)data, size));
	json_object *before = rand_r(&seed) % 4 ? json_tokener_parse(text) : NULL;
	json_object *after = before ? mutate(before, &seed) : NULL;
	size_t length;
	const char *json = json_object_to_json_string_length(after, JSON_C_TO_STRING_PLAIN, &length);

	if (after && length <= most)
		memcpy(data, json, length);
	else
		length = LLVMFuzzerMutate(data, size, most);
	json_object_put(after);
	json_object_put(before);
	return length;
}

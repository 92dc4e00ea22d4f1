// SPDX-License-Identifier: GPL-2.0
/* A process can have a quarter of a million, so they are kept as plain rows and not as JSON. */
#include <netlink/genl/genl.h>
#include <printbuf.h>
#include <stdlib.h>
#include <string.h>

#include "base/cell.h"
#include "base/names.h"
#include "format/render.h"
#include "module/decode.h"
#include "module/kernel.h"
#include "module/threads.h"
#include "report/report.h"

#define COLUMN_WIDTH 8
#define ID_WIDTH 7

struct row {
	uint64_t usage[MUTASTAT_A_USAGE_MAX + 1];	/* by attribute */
	/* The whole reply, but only if it has phases. */
	json_object *reply;
	uint32_t tid;
	uint8_t state, generation, rule;
	bool self_reported, counted;
	char comm[16];
};

struct threads {
	json_object *rules;
	struct row *rows;
	const struct row **order;
	size_t count, capacity;
};

static void read_usage(struct row *row, struct nlattr *nest)
{
	struct nlattr *attribute;
	int left;

	nla_for_each_nested(attribute, nest, left) {
		int type = attribute->nla_type & NLA_TYPE_MASK;

		if (type <= MUTASTAT_A_USAGE_MAX)
			row->usage[type] = decode_integer(attribute);
		row->counted |= type == MUTASTAT_A_USAGE_CORE_CYCLES;
	}
}

static void read_attribute(struct row *row, struct nlattr *attribute, struct nlmsghdr *message)
{
	switch (attribute->nla_type & NLA_TYPE_MASK) {
	case MUTASTAT_A_THREAD_TID:
		row->tid = decode_integer(attribute);
		break;
	case MUTASTAT_A_THREAD_COMM:
		nla_strlcpy(row->comm, attribute, sizeof(row->comm));
		break;
	case MUTASTAT_A_THREAD_STATE:
		row->state = decode_integer(attribute);
		break;
	case MUTASTAT_A_THREAD_GENERATION:
		row->generation = decode_integer(attribute);
		break;
	case MUTASTAT_A_THREAD_RULE:
		row->rule = decode_integer(attribute);
		break;
	case MUTASTAT_A_THREAD_SELF_REPORTED:
		row->self_reported = true;
		break;
	case MUTASTAT_A_THREAD_USAGE:
		read_usage(row, attribute);
		break;
	case MUTASTAT_A_THREAD_PHASE:
	case MUTASTAT_A_THREAD_LONGEST_PHASE:
		row->reply = row->reply ?: decode_reply(message);
		break;
	}
}

static void add_row(void *context, struct nlmsghdr *message)
{
	struct threads *threads = context;
	struct nlattr *attribute;
	struct row *row;
	int left;

	if (threads->count == threads->capacity) {
		threads->capacity = 2 * threads->capacity + MUTASTAT_MAX_BUSIEST;
		threads->rows = must(reallocarray(threads->rows, threads->capacity, sizeof(*row)));
	}
	row = &threads->rows[threads->count++];
	*row = (struct row){ .rule = UINT8_MAX };
	nlmsg_for_each_attr(attribute, message, GENL_HDRLEN, left)
		read_attribute(row, attribute, message);
}

/* Among equals, the oldest. */
static int busiest_first(const void *left, const void *right)
{
	const struct row *a = *(const struct row *const *)left, *b = *(const struct row *const *)right;
	uint64_t a_ns = a->usage[MUTASTAT_A_USAGE_CPU_NS], b_ns = b->usage[MUTASTAT_A_USAGE_CPU_NS];

	return (a_ns < b_ns) - (a_ns > b_ns) ?: (a > b) - (a < b);
}

struct threads *threads_read(json_object *watch, unsigned int most)
{
	struct threads *threads = must(calloc(1, sizeof(*threads)));
	int err = kernel_threads(get_int(watch, "id"), most, add_row, threads);

	threads->rules = json_object_get(get(watch, "rule"));
	threads->order = must(calloc(threads->count + 1, sizeof(struct row *)));
	for (size_t i = 0; i < threads->count; i++)
		threads->order[i] = &threads->rows[i];
	qsort(threads->order, threads->count, sizeof(struct row *), busiest_first);
	if (most && most < threads->count)
		threads->order[most] = NULL;
	if (!err)
		return threads;
	threads_free(threads);
	return NULL;
}

void threads_free(struct threads *threads)
{
	if (!threads)
		return;
	for (size_t i = 0; i < threads->count; i++)
		json_object_put(threads->rows[i].reply);
	json_object_put(threads->rules);
	free(threads->order);
	free(threads->rows);
	free(threads);
}

static json_object *glob_of(const struct threads *threads, const struct row *row)
{
	return row->rule == UINT8_MAX ? NULL : get(item_at(threads->rules, row->rule), "glob");
}

static const char *role_of(const struct row *row)
{
	return name_of(role_names, row->usage[MUTASTAT_A_USAGE_ROLE]);
}

/* These two keep the member's object if they can, since making and freeing it costs the most. */
static void set_count(json_object *object, const char *key, uint64_t value)
{
	if (!json_object_set_uint64(get(object, key), value))
		put(object, key, new_count(value));
}

static void set_text(json_object *object, const char *key, const char *text)
{
	if (!text || text[plain_length(text)] || !json_object_set_string(get(object, key), text))
		put(object, key, text ? new_text(text) : NULL);
}

static void set_usage(json_object *object, const struct row *row)
{
	for (const struct usage_figure *figure = usage_figures; figure->key; figure++) {
		if (figure->attribute < MUTASTAT_A_USAGE_CORE_CYCLES || row->counted)
			set_count(object, figure->key, row->usage[figure->attribute]);
		else
			put(object, figure->key, NULL);
	}
}

/* @object is empty, or was another row's. */
static void describe(json_object *object, const struct threads *threads, const struct row *row)
{
	set_count(object, "tid", row->tid);
	set_text(object, "comm", *row->comm ? row->comm : NULL);
	set_text(object, "state", name_of(thread_state_names, row->state));
	set_text(object, "generation", name_of(generation_names, row->generation));
	put(object, "self_reported", json_object_new_boolean(row->self_reported));
	copy_member(object, row->reply, "longest_phase");
	copy_member(object, row->reply, "longest_ns");
	set_text(object, "role", role_of(row));
	put(object, "rule", json_object_get(glob_of(threads, row)));
	set_usage(object, row);
	put(object, "phases", report_phases(row->reply));
}

json_object *threads_json(const struct threads *threads)
{
	json_object *array = must(json_object_new_array());

	for (size_t i = 0; threads && threads->order[i]; i++)
		describe(append_object(array), threads, threads->order[i]);
	return array;
}

/* One thread to a line, and only one of them in memory as JSON. */
static int serialise(json_object *array, struct printbuf *text, int level, int flags)
{
	const struct threads *threads = threads_unwrap(array);
	json_object *row = must(json_object_new_object());

	printbuf_strappend(text, "[");
	for (size_t i = 0; threads->order[i]; i++) {
		const char *line;
		size_t len;

		describe(row, threads, threads->order[i]);
		line = json_object_to_json_string_length(row, flags & JSON_C_TO_STRING_NOSLASHESCAPE,
							 &len);
		printbuf_memappend(text, &",\n"[!i], 2 - !i);
		printbuf_memset(text, -1, ' ', 2 * (level + 1));
		printbuf_memappend(text, must((void *)line), len);
	}
	json_object_put(row);
	return sprintbuf(text, "\n%*s]", 2 * level, "");
}

static void release(json_object *array, void *threads)
{
	(void)array;
	threads_free(threads);
}

json_object *threads_wrap(struct threads *threads)
{
	json_object *array = must(json_object_new_array());

	json_object_set_serializer(array, serialise, threads, release);
	return array;
}

const struct threads *threads_unwrap(json_object *array)
{
	return json_object_get_userdata(array);
}

/* Each of these adds a column, and the space after it. */
static char *put_left(char *to, const char *text, int width)
{
	return stpcpy(put_padded(to, text ?: "-", width), " ");
}

static char *put_right(char *to, const char *text, int width)
{
	int len = strlen(text), spaces = len < width ? width - len : 0;

	return stpcpy(mempcpy((char *)memset(to, ' ', spaces) + spaces, text, len), " ");
}

static void print_row(FILE *out, const struct threads *threads, const struct row *row)
{
	const uint64_t *usage = row->usage;
	json_object *glob = glob_of(threads, row);
	char line[3 * sizeof(struct cell)], *end = line;

	end = put_right(end, integer(row->tid).text, ID_WIDTH);
	end = put_left(end, printable(*row->comm ? row->comm : "-").text, COMM_WIDTH);
	end = put_left(end, role_of(row), COLUMN_WIDTH);
	end = put_left(end, name_of(thread_state_names, row->state), COLUMN_WIDTH);
	end = put_right(end, duration(usage[MUTASTAT_A_USAGE_CPU_NS]).text, COLUMN_WIDTH);
	end = put_right(end, duration(usage[MUTASTAT_A_USAGE_WAIT_NS]).text, COLUMN_WIDTH);
	end = put_right(end, integer(usage[MUTASTAT_A_USAGE_SWITCHES]).text, COLUMN_WIDTH);
	if (row->counted) {
		end = put_right(end, amount(usage[MUTASTAT_A_USAGE_CORE_CYCLES]).text, COLUMN_WIDTH);
		end = put_right(end, ipc(usage[MUTASTAT_A_USAGE_INSTRUCTIONS],
					 usage[MUTASTAT_A_USAGE_CORE_CYCLES]).text, strlen("0.00"));
	}
	*end++ = ' ';
	if (row->self_reported)
		end = stpcpy(end, "(self-reported)");
	else
		end = stpcpy(end, glob ? printable(json_object_get_string(glob)).text : "-");
	*end++ = '\n';
	fwrite(line, 1, end - line, out);
}

void threads_print(FILE *out, const struct threads *threads)
{
	if (!threads)
		return;
	fprintf(out, "%*s %-*s ROLE     STATE         CPU     WAIT SWITCHES%s  RULE\n", ID_WIDTH, "TID",
		COMM_WIDTH, "NAME", threads->count && threads->rows->counted ? "   CYCLES  IPC" : "");
	for (const struct row **row = threads->order; *row; row++) {
		print_row(out, threads, *row);
		if ((*row)->reply)
			render_thread_phases(out, (*row)->reply);
	}
}

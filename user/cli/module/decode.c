// SPDX-License-Identifier: GPL-2.0
#include <linux/mutastat.h>
#include <netlink/genl/genl.h>
#include <string.h>

#include "base/names.h"
#include "module/decode.h"

struct field {
	int attribute;
	enum { NUMBER, RATIO, ENUM, FLAG, TEXT, NEST, LIST, NUMBERS } type;
	const char *key;
	const char *const *names;
	const struct field *members;
};

static const char *const advice_names[] = { "none", "grow-young", "grow-old", NULL };

static const struct field rule_fields[] = {
	{ MUTASTAT_A_RULE_GLOB, TEXT, .key = "glob" },
	{ MUTASTAT_A_RULE_TID, NUMBER, .key = "tid" },
	{ MUTASTAT_A_RULE_ROLE, ENUM, .key = "role", .names = role_names },
	{ MUTASTAT_A_RULE_GENERATION, ENUM, .key = "generation", .names = generation_names },
	{}
};

static const struct field probe_fields[] = {
	{ MUTASTAT_A_PROBE_NAME, TEXT, .key = "name" },
	{ MUTASTAT_A_PROBE_CAPPED, FLAG, .key = "capped" },
	{ MUTASTAT_A_PROBE_HITS, NUMBER, .key = "hits" },
	{}
};

static const struct field usage_fields[] = {
	{ MUTASTAT_A_USAGE_ROLE, ENUM, .key = "role", .names = role_names },
	{ MUTASTAT_A_USAGE_CPU_NS, NUMBER, .key = "cpu_ns" },
	{ MUTASTAT_A_USAGE_CYCLES, NUMBER, .key = "cycles" },
	{ MUTASTAT_A_USAGE_RUNTIME_NS, NUMBER, .key = "runtime_ns" },
	{ MUTASTAT_A_USAGE_USER_NS, NUMBER, .key = "user_ns" },
	{ MUTASTAT_A_USAGE_SYSTEM_NS, NUMBER, .key = "system_ns" },
	{ MUTASTAT_A_USAGE_WAIT_NS, NUMBER, .key = "wait_ns" },
	{ MUTASTAT_A_USAGE_SWITCHES, NUMBER, .key = "switches" },
	{ MUTASTAT_A_USAGE_CORE_CYCLES, NUMBER, .key = "core_cycles" },
	{ MUTASTAT_A_USAGE_INSTRUCTIONS, NUMBER, .key = "instructions" },
	{ MUTASTAT_A_USAGE_THREADS, NUMBER, .key = "threads" },
	{}
};

static const struct field tally_fields[] = {
	{ MUTASTAT_A_TALLY_COUNT, NUMBER, .key = "count" },
	{ MUTASTAT_A_TALLY_TOTAL_NS, NUMBER, .key = "total_ns" },
	{ MUTASTAT_A_TALLY_MAX_NS, NUMBER, .key = "max_ns" },
	{}
};

static const struct field phase_fields[] = {
	{ MUTASTAT_A_PHASE_NAME, TEXT, .key = "name" },
	{ MUTASTAT_A_PHASE_KIND, ENUM, .key = "kind", .names = span_kind_names },
	{ MUTASTAT_A_PHASE_SELF_REPORTED, FLAG, .key = "self_reported" },
	{ MUTASTAT_A_PHASE_COUNT, NUMBER, .key = "count" },
	{ MUTASTAT_A_PHASE_WALL_NS, NUMBER, .key = "wall_ns" },
	{ MUTASTAT_A_PHASE_CPU_NS, NUMBER, .key = "cpu_ns" },
	{ MUTASTAT_A_PHASE_MAX_NS, NUMBER, .key = "max_ns" },
	{}
};

static const struct field point_fields[] = {
	{ MUTASTAT_A_POINT_MMU, RATIO, .key = "mmu" },
	{ MUTASTAT_A_POINT_BMU, RATIO, .key = "bmu" },
	{ MUTASTAT_A_POINT_START_NS, NUMBER, .key = "start_ns" },
	{ MUTASTAT_A_POINT_APPROXIMATE, FLAG, .key = "approximate" },
	{ MUTASTAT_A_POINT_RECENT_MMU, RATIO, .key = "recent" },
	{}
};

static const struct field mmu_fields[] = {
	{ MUTASTAT_A_MMU_WINDOW_NS, NUMBER, .key = "window_ns" },
	{ MUTASTAT_A_MMU_PAUSE, NEST, .key = "pause", .members = point_fields },
	{ MUTASTAT_A_MMU_CPU, NEST, .key = "cpu", .members = point_fields },
	{ MUTASTAT_A_MMU_EFFECTIVE, NEST, .key = "effective", .members = point_fields },
	{}
};

static const struct field pause_fields[] = {
	{ MUTASTAT_A_PAUSE_START_NS, NUMBER, .key = "start_ns" },
	{ MUTASTAT_A_PAUSE_DURATION_NS, NUMBER, .key = "duration_ns" },
	{ MUTASTAT_A_PAUSE_STOPPING_NS, NUMBER, .key = "stopping_ns" },
	{ MUTASTAT_A_PAUSE_RUNNING_NS, NUMBER, .key = "running_ns" },
	{ MUTASTAT_A_PAUSE_WAITING_NS, NUMBER, .key = "waiting_ns" },
	{ MUTASTAT_A_PAUSE_BLOCKED_NS, NUMBER, .key = "blocked_ns" },
	{ MUTASTAT_A_PAUSE_THROTTLED_NS, NUMBER, .key = "throttled_ns" },
	{ MUTASTAT_A_PAUSE_COLLECTION, FLAG, .key = "collection" },
	{ MUTASTAT_A_PAUSE_TID, NUMBER, .key = "tid" },
	{ MUTASTAT_A_PAUSE_COMM, TEXT, .key = "comm" },
	{}
};

static const struct field stall_fields[] = {
	{ MUTASTAT_A_STALL_START_NS, NUMBER, .key = "start_ns" },
	{ MUTASTAT_A_STALL_DURATION_NS, NUMBER, .key = "duration_ns" },
	{ MUTASTAT_A_STALL_SPAN, TEXT, .key = "span" },
	{ MUTASTAT_A_STALL_TID, NUMBER, .key = "tid" },
	{ MUTASTAT_A_STALL_COMM, TEXT, .key = "comm" },
	{}
};

static const struct field record_fields[] = {
	{ MUTASTAT_A_PERIOD_COLLECTION_ID, NUMBER, .key = "id" },
	{ MUTASTAT_A_PERIOD_KIND, ENUM, .key = "kind", .names = collection_kind_names },
	{ MUTASTAT_A_PERIOD_GCU, RATIO, .key = "gcu" },
	{ MUTASTAT_A_PERIOD_MU, RATIO, .key = "mu" },
	{ MUTASTAT_A_PERIOD_END_NS, NUMBER, .key = "end_ns" },
	{ MUTASTAT_A_PERIOD_DURATION_NS, NUMBER, .key = "duration_ns" },
	{ MUTASTAT_A_PERIOD_ADVICE, ENUM, .key = "advice", .names = advice_names },
	{ MUTASTAT_A_PERIOD_MARKING_DONE, FLAG, .key = "marking_done" },
	{ MUTASTAT_A_PERIOD_BOOTSTRAPS_OLD, FLAG, .key = "bootstraps_old" },
	{}
};

static const struct field sample_fields[] = {
	{ MUTASTAT_A_PERIOD_END_NS, NUMBER, .key = "end_ns" },
	{ MUTASTAT_A_PERIOD_DURATION_NS, NUMBER, .key = "duration_ns" },
	{ MUTASTAT_A_PERIOD_GCU, RATIO, .key = "gcu" },
	{ MUTASTAT_A_PERIOD_MU, RATIO, .key = "mu" },
	{ MUTASTAT_A_PERIOD_MEAN, RATIO, .key = "mean" },
	{ MUTASTAT_A_PERIOD_AVERAGE, RATIO, .key = "average" },
	{}
};

static const struct field news_fields[] = {
	{ MUTASTAT_A_TIMELINE_NEWS_BIN_NS, NUMBER, .key = "bin_ns" },
	{ MUTASTAT_A_TIMELINE_NEWS_FOLDS, NUMBER, .key = "folds" },
	{ MUTASTAT_A_TIMELINE_NEWS_FIRST_BIN, NUMBER, .key = "first_bin" },
	{ MUTASTAT_A_TIMELINE_NEWS_COMPLETED, NUMBER, .key = "completed" },
	{}
};

static const struct field series_fields[] = {
	{ MUTASTAT_A_SERIES_NAME, TEXT, .key = "name" },
	{ MUTASTAT_A_SERIES_STYLE, ENUM, .key = "style", .names = style_names },
	{ MUTASTAT_A_SERIES_SELF_REPORTED, FLAG, .key = "self_reported" },
	{ MUTASTAT_A_SERIES_CAPACITY, NUMBER, .key = "capacity" },
	{ MUTASTAT_A_SERIES_BIN_NS, NUMBER, .key = "bin_ns" },
	{ MUTASTAT_A_SERIES_BINS, NUMBERS, .key = "bins" },
	{}
};

static const struct field distribution_fields[] = {
	{ MUTASTAT_A_DISTRIBUTION_ID, NUMBER, .key = "id" },
	{ MUTASTAT_A_DISTRIBUTION_INTERVAL, ENUM, .key = "interval", .names = interval_names },
	{ MUTASTAT_A_DISTRIBUTION_COUNT, NUMBER, .key = "count" },
	{ MUTASTAT_A_DISTRIBUTION_TOTAL_NS, NUMBER, .key = "total_ns" },
	{ MUTASTAT_A_DISTRIBUTION_MAX_NS, NUMBER, .key = "max_ns" },
	{ MUTASTAT_A_DISTRIBUTION_P50_NS, NUMBER, .key = "p50_ns" },
	{ MUTASTAT_A_DISTRIBUTION_P90_NS, NUMBER, .key = "p90_ns" },
	{ MUTASTAT_A_DISTRIBUTION_P99_NS, NUMBER, .key = "p99_ns" },
	{ MUTASTAT_A_DISTRIBUTION_P999_NS, NUMBER, .key = "p999_ns" },
	{ MUTASTAT_A_DISTRIBUTION_MIDPOINTS_NS, NUMBERS, .key = "midpoints_ns" },
	{ MUTASTAT_A_DISTRIBUTION_COUNTS, NUMBERS, .key = "counts" },
	{}
};

static const struct field event_fields[] = {
	{ MUTASTAT_A_EVENT_SEQUENCE, NUMBER, .key = "sequence" },
	{ MUTASTAT_A_EVENT_PAUSE, NEST, .key = "pause", .members = pause_fields },
	{ MUTASTAT_A_EVENT_STALL, NEST, .key = "stall", .members = stall_fields },
	{ MUTASTAT_A_EVENT_COLLECTION, NEST, .key = "collection", .members = record_fields },
	{ MUTASTAT_A_EVENT_SAMPLE, NEST, .key = "sample", .members = sample_fields },
	{ MUTASTAT_A_EVENT_FOLD, NEST, .key = "fold", .members = news_fields },
	{ MUTASTAT_A_EVENT_BINS, NEST, .key = "bins", .members = news_fields },
	{}
};

static const struct field watch_fields[] = {
	{ MUTASTAT_A_WATCH_ID, NUMBER, .key = "id" },
	{ MUTASTAT_A_WATCH_PID, NUMBER, .key = "pid" },
	{ MUTASTAT_A_WATCH_COMM, TEXT, .key = "comm" },
	{ MUTASTAT_A_WATCH_PINNED, FLAG, .key = "pinned" },
	{ MUTASTAT_A_WATCH_OWNER_UID, NUMBER, .key = "owner_uid" },
	{ MUTASTAT_A_WATCH_EXITED, FLAG, .key = "exited" },
	{ MUTASTAT_A_WATCH_PROFILE, TEXT, .key = "profile" },
	{ MUTASTAT_A_WATCH_LABEL, TEXT, .key = "label" },
	{ MUTASTAT_A_WATCH_BLIND, NUMBER, .key = "blind" },
	{ MUTASTAT_A_WATCH_BLIND_REASON, TEXT, .key = "blind_reason" },
	{ MUTASTAT_A_WATCH_CPUS, NUMBER, .key = "cpus" },
	{ MUTASTAT_A_WATCH_RULE, LIST, .key = "rule", .members = rule_fields },
	{ MUTASTAT_A_WATCH_PROBE, LIST, .key = "probe", .members = probe_fields },
	{ MUTASTAT_A_WATCH_CLOCK, ENUM, .key = "clock", .names = clock_names },
	{ MUTASTAT_A_WATCH_CYCLES_PER_SECOND, NUMBER, .key = "cycles_per_second" },
	{ MUTASTAT_A_WATCH_START_NS, NUMBER, .key = "start_ns" },
	{ MUTASTAT_A_WATCH_ELAPSED_NS, NUMBER, .key = "elapsed_ns" },
	{ MUTASTAT_A_WATCH_RESET_NS, NUMBER, .key = "reset_ns" },
	{ MUTASTAT_A_WATCH_LOST_EVENTS, NUMBER, .key = "lost_events" },
	{ MUTASTAT_A_WATCH_USAGE, LIST, .key = "usage", .members = usage_fields },
	{ MUTASTAT_A_WATCH_PAUSES, NEST, .key = "pauses", .members = tally_fields },
	{ MUTASTAT_A_WATCH_COLLECTION_PAUSES, NUMBER, .key = "collection_pauses" },
	{ MUTASTAT_A_WATCH_FINAL_PAUSE_NS, NUMBER, .key = "final_pause_ns" },
	{ MUTASTAT_A_WATCH_STALLS, NEST, .key = "stalls", .members = tally_fields },
	{ MUTASTAT_A_WATCH_MMU, LIST, .key = "mmu", .members = mmu_fields },
	{ MUTASTAT_A_WATCH_PHASE, LIST, .key = "phase", .members = phase_fields },
	{ MUTASTAT_A_WATCH_SELF_REPORTED, FLAG, .key = "self_reported" },
	{ MUTASTAT_A_WATCH_LONGEST_PAUSE, LIST, .key = "longest_pause", .members = pause_fields },
	{ MUTASTAT_A_WATCH_ALL_PAUSES, NEST, .key = "all_pauses", .members = pause_fields },
	{ MUTASTAT_A_WATCH_QUOTA_NS, NUMBER, .key = "quota_ns" },
	{ MUTASTAT_A_WATCH_QUOTA_PERIOD_NS, NUMBER, .key = "quota_period_ns" },
	{ MUTASTAT_A_WATCH_THROTTLED_NS, NUMBER, .key = "throttled_ns" },
	{ MUTASTAT_A_WATCH_QUANTUM_NS, NUMBER, .key = "quantum_ns" },
	{ MUTASTAT_A_WATCH_SAMPLE_PERIOD_NS, NUMBER, .key = "sample_period_ns" },
	{ MUTASTAT_A_WATCH_GOAL, RATIO, .key = "goal" },
	{ MUTASTAT_A_WATCH_COLLECTIONS, NUMBER, .key = "collections" },
	{ MUTASTAT_A_WATCH_LAST_COLLECTION, NEST, .key = "last_collection",
	  .members = record_fields },
	{ MUTASTAT_A_WATCH_LAST_SAMPLE, NEST, .key = "last_sample", .members = sample_fields },
	{ MUTASTAT_A_WATCH_EPOCH_NS, NUMBER, .key = "epoch_ns" },
	{ MUTASTAT_A_WATCH_PMU_STATE, NUMBER, .key = "pmu_state" },
	{ MUTASTAT_A_WATCH_SEQUENCE, NUMBER, .key = "sequence" },
	{}
};

/* threads.c reads the rest. */
static const struct field thread_fields[] = {
	{ MUTASTAT_A_THREAD_PHASE, LIST, .key = "phase", .members = phase_fields },
	{ MUTASTAT_A_THREAD_LONGEST_PHASE, TEXT, .key = "longest_phase" },
	{ MUTASTAT_A_THREAD_LONGEST_NS, NUMBER, .key = "longest_ns" },
	{}
};

static json_object *decode_set(const struct field *fields, struct nlattr *head, int len);

uint64_t decode_integer(const struct nlattr *attribute)
{
	uint64_t wide = 0;

	if (attribute->nla_len == NLA_HDRLEN + sizeof(uint32_t))
		return *(const uint32_t *)(attribute + 1);
	if (attribute->nla_len == NLA_HDRLEN + sizeof(wide))
		memcpy(&wide, attribute + 1, sizeof(wide));
	return wide;
}

static json_object *decode_number(const struct field *field, struct nlattr *attribute)
{
	uint64_t value = decode_integer(attribute);
	const char *name;

	if (field->type == RATIO)
		return new_ratio((double)value / MUTASTAT_PPM);
	if (field->type == NUMBER)
		return new_count(value);
	name = name_of(field->names, value);
	return name ? new_text(name) : NULL;
}

static json_object *decode_text(struct nlattr *attribute)
{
	char *bytes __scoped = must(strndup(nla_data(attribute), nla_len(attribute)));

	return *bytes ? new_text(bytes) : NULL;
}

/* All ones stands for a value that was never set. */
static json_object *decode_numbers(struct nlattr *attribute)
{
	json_object *list = must(json_object_new_array());
	uint64_t value, previous = UINT64_MAX;
	json_object *item = NULL;

	for (size_t at = 0; at + sizeof(value) <= (size_t)nla_len(attribute); at += sizeof(value)) {
		memcpy(&value, nla_data(attribute) + at, sizeof(value));
		/* Most series are long runs of one value, which can share an object. */
		if (value == previous)
			json_object_get(item);
		else
			item = ~value ? new_count(value) : NULL;
		json_object_array_add(list, item);
		previous = value;
	}
	return list;
}

static json_object *decode_list(const struct field *field, struct nlattr *head, int len)
{
	json_object *list = must(json_object_new_array());
	struct nlattr *item;
	int left;

	nla_for_each_attr(item, head, len, left)
		if (nla_type(item) == field->attribute)
			json_object_array_add(list, decode_set(field->members, nla_data(item),
							       nla_len(item)));
	return list;
}

static json_object *decode_field(const struct field *field, struct nlattr *head, int len)
{
	struct nlattr *attribute = nla_find(head, len, field->attribute);

	if (field->type == LIST)
		return decode_list(field, head, len);
	if (field->type == FLAG)
		return json_object_new_boolean(!!attribute);
	if (!attribute)
		return NULL;
	if (field->type == NUMBERS)
		return decode_numbers(attribute);
	if (field->type == NEST)
		return decode_set(field->members, nla_data(attribute), nla_len(attribute));
	return field->type == TEXT ? decode_text(attribute) : decode_number(field, attribute);
}

static json_object *decode_set(const struct field *fields, struct nlattr *head, int len)
{
	json_object *object = must(json_object_new_object());

	for (; fields->key; fields++)
		json_object_object_add_ex(object, fields->key, decode_field(fields, head, len),
					  JSON_C_OBJECT_ADD_KEY_IS_NEW |
					  JSON_C_OBJECT_ADD_CONSTANT_KEY);
	return object;
}

static const struct field *fields_of(int command)
{
	if (command == MUTASTAT_CMD_COLLECTION_GET || command == MUTASTAT_CMD_EVENT_GET)
		return event_fields;
	if (command == MUTASTAT_CMD_SERIES_GET)
		return series_fields;
	if (command == MUTASTAT_CMD_DISTRIBUTION_GET)
		return distribution_fields;
	return command == MUTASTAT_CMD_THREAD_GET ? thread_fields : watch_fields;
}

json_object *decode_reply(struct nlmsghdr *message)
{
	struct genlmsghdr *header = nlmsg_data(message);

	return decode_set(fields_of(header->cmd), genlmsg_attrdata(header, 0),
			  genlmsg_attrlen(header, 0));
}

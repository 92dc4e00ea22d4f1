// SPDX-License-Identifier: GPL-2.0
#include <linux/mutastat.h>
#include <netlink/genl/genl.h>
#include <string.h>

#include "decode.h"
#include "names.h"

struct field {
	int attribute;
	const char *key;
	enum { NUMBER, RATIO, ENUM, FLAG, TEXT, NEST, LIST } type;
	const char *const *names;
	const struct field *members;
};

static const struct field rule_fields[] = {
	{ MUTASTAT_A_RULE_GLOB, "glob", .type = TEXT },
	{ MUTASTAT_A_RULE_TID, "tid", .type = NUMBER },
	{ MUTASTAT_A_RULE_ROLE, "role", .type = ENUM, .names = role_names },
	{ MUTASTAT_A_RULE_GENERATION, "generation", .type = ENUM, .names = generation_names },
	{}
};

static const struct field probe_fields[] = {
	{ MUTASTAT_A_PROBE_NAME, "name", .type = TEXT },
	{ MUTASTAT_A_PROBE_OFFSET, "offset", .type = NUMBER },
	{ MUTASTAT_A_PROBE_AT_RETURN, "at_return", .type = FLAG },
	{ MUTASTAT_A_PROBE_HITS, "hits", .type = NUMBER },
	{}
};

static const struct field usage_fields[] = {
	{ MUTASTAT_A_USAGE_ROLE, "role", .type = ENUM, .names = role_names },
	{ MUTASTAT_A_USAGE_CPU_NS, "cpu_ns", .type = NUMBER },
	{ MUTASTAT_A_USAGE_CYCLES, "cycles", .type = NUMBER },
	{ MUTASTAT_A_USAGE_RUNTIME_NS, "runtime_ns", .type = NUMBER },
	{ MUTASTAT_A_USAGE_USER_NS, "user_ns", .type = NUMBER },
	{ MUTASTAT_A_USAGE_SYSTEM_NS, "system_ns", .type = NUMBER },
	{ MUTASTAT_A_USAGE_WAIT_NS, "wait_ns", .type = NUMBER },
	{ MUTASTAT_A_USAGE_SWITCHES, "switches", .type = NUMBER },
	{ MUTASTAT_A_USAGE_THREADS, "threads", .type = NUMBER },
	{}
};

static const struct field tally_fields[] = {
	{ MUTASTAT_A_TALLY_COUNT, "count", .type = NUMBER },
	{ MUTASTAT_A_TALLY_TOTAL_NS, "total_ns", .type = NUMBER },
	{ MUTASTAT_A_TALLY_MAX_NS, "max_ns", .type = NUMBER },
	{}
};

static const struct field point_fields[] = {
	{ MUTASTAT_A_POINT_MMU, "mmu", .type = RATIO },
	{ MUTASTAT_A_POINT_BMU, "bmu", .type = RATIO },
	{ MUTASTAT_A_POINT_START_NS, "start_ns", .type = NUMBER },
	{ MUTASTAT_A_POINT_APPROXIMATE, "approximate", .type = FLAG },
	{}
};

static const struct field mmu_fields[] = {
	{ MUTASTAT_A_MMU_WINDOW_NS, "window_ns", .type = NUMBER },
	{ MUTASTAT_A_MMU_PAUSE, "pause", .type = NEST, .members = point_fields },
	{ MUTASTAT_A_MMU_CPU, "cpu", .type = NEST, .members = point_fields },
	{ MUTASTAT_A_MMU_EFFECTIVE, "effective", .type = NEST, .members = point_fields },
	{}
};

static const struct field watch_fields[] = {
	{ MUTASTAT_A_WATCH_ID, "id", .type = NUMBER },
	{ MUTASTAT_A_WATCH_PID, "pid", .type = NUMBER },
	{ MUTASTAT_A_WATCH_COMM, "comm", .type = TEXT },
	{ MUTASTAT_A_WATCH_PINNED, "pinned", .type = FLAG },
	{ MUTASTAT_A_WATCH_OWNER_UID, "owner_uid", .type = NUMBER },
	{ MUTASTAT_A_WATCH_EXITED, "exited", .type = FLAG },
	{ MUTASTAT_A_WATCH_PROFILE, "profile", .type = TEXT },
	{ MUTASTAT_A_WATCH_LABEL, "label", .type = TEXT },
	{ MUTASTAT_A_WATCH_BLIND, "blind", .type = NUMBER },
	{ MUTASTAT_A_WATCH_BLIND_REASON, "blind_reason", .type = TEXT },
	{ MUTASTAT_A_WATCH_CPUS, "cpus", .type = NUMBER },
	{ MUTASTAT_A_WATCH_RULE, "rule", .type = LIST, .members = rule_fields },
	{ MUTASTAT_A_WATCH_PROBE, "probe", .type = LIST, .members = probe_fields },
	{ MUTASTAT_A_WATCH_CLOCK, "clock", .type = ENUM, .names = clock_names },
	{ MUTASTAT_A_WATCH_CYCLES_PER_SECOND, "cycles_per_second", .type = NUMBER },
	{ MUTASTAT_A_WATCH_START_NS, "start_ns", .type = NUMBER },
	{ MUTASTAT_A_WATCH_ELAPSED_NS, "elapsed_ns", .type = NUMBER },
	{ MUTASTAT_A_WATCH_RESET_NS, "reset_ns", .type = NUMBER },
	{ MUTASTAT_A_WATCH_LOST_EVENTS, "lost_events", .type = NUMBER },
	{ MUTASTAT_A_WATCH_USAGE, "usage", .type = LIST, .members = usage_fields },
	{ MUTASTAT_A_WATCH_PAUSES, "pauses", .type = NEST, .members = tally_fields },
	{ MUTASTAT_A_WATCH_COLLECTION_PAUSES, "collection_pauses", .type = NUMBER },
	{ MUTASTAT_A_WATCH_FINAL_PAUSE_NS, "final_pause_ns", .type = NUMBER },
	{ MUTASTAT_A_WATCH_STALLS, "stalls", .type = NEST, .members = tally_fields },
	{ MUTASTAT_A_WATCH_MMU, "mmu", .type = LIST, .members = mmu_fields },
	{}
};

static const struct field thread_fields[] = {
	{ MUTASTAT_A_THREAD_TID, "tid", .type = NUMBER },
	{ MUTASTAT_A_THREAD_COMM, "comm", .type = TEXT },
	{ MUTASTAT_A_THREAD_STATE, "state", .type = ENUM, .names = thread_state_names },
	{ MUTASTAT_A_THREAD_GENERATION, "generation", .type = ENUM, .names = generation_names },
	{ MUTASTAT_A_THREAD_RULE, "rule", .type = NUMBER },
	{ MUTASTAT_A_THREAD_USAGE, "usage", .type = NEST, .members = usage_fields },
	{}
};

static json_object *decode_set(const struct field *fields, struct nlattr *head, int len);

static json_object *decode_number(const struct field *field, struct nlattr *attribute)
{
	const char *name;
	uint64_t value;

	if (nla_len(attribute) == sizeof(uint64_t))
		value = nla_get_u64(attribute);
	else if (nla_len(attribute) == sizeof(uint32_t))
		value = nla_get_u32(attribute);
	else
		return NULL;
	if (field->type == RATIO)
		return new_ratio((double)value / MUTASTAT_PPM);
	if (field->type == NUMBER)
		return json_object_new_uint64(value);
	name = name_of(field->names, value);
	return name ? new_text(name) : NULL;
}

static json_object *decode_text(struct nlattr *attribute)
{
	char *bytes __scoped = must(strndup(nla_data(attribute), nla_len(attribute)));

	return *bytes ? new_text(bytes) : NULL;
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
	if (field->type == NEST)
		return decode_set(field->members, nla_data(attribute), nla_len(attribute));
	return field->type == TEXT ? decode_text(attribute) : decode_number(field, attribute);
}

static json_object *decode_set(const struct field *fields, struct nlattr *head, int len)
{
	json_object *object = must(json_object_new_object());

	for (; fields->key; fields++)
		put(object, fields->key, decode_field(fields, head, len));
	return object;
}

json_object *decode_reply(struct nlmsghdr *message)
{
	struct genlmsghdr *header = nlmsg_data(message);

	return decode_set(header->cmd == MUTASTAT_CMD_THREAD_GET ? thread_fields : watch_fields,
			  genlmsg_attrdata(header, 0), genlmsg_attrlen(header, 0));
}

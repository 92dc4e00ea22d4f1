// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "report/causes.h"

static const char *const cause_names[] = {
	[CAUSE_RUNNING] = "running",
	[CAUSE_STOPPING] = "stopping",
	[CAUSE_THROTTLED] = "throttled",
	[CAUSE_WAITING] = "waiting",
	[CAUSE_BLOCKED] = "blocked",
};

/* Throttled time lies within waiting and stopping, so it is taken out of them, in that order. */
static void weigh(json_object *pause, int64_t *weights_ns)
{
	int64_t throttled_ns = get_int(pause, "throttled_ns");
	int64_t in_waiting_ns = MIN(throttled_ns, get_int(pause, "waiting_ns"));

	weights_ns[CAUSE_RUNNING] += get_int(pause, "running_ns");
	weights_ns[CAUSE_STOPPING] += get_int(pause, "stopping_ns") - (throttled_ns - in_waiting_ns);
	weights_ns[CAUSE_THROTTLED] += throttled_ns;
	weights_ns[CAUSE_WAITING] += get_int(pause, "waiting_ns") - in_waiting_ns;
	weights_ns[CAUSE_BLOCKED] += get_int(pause, "blocked_ns");
}

static enum cause heaviest(const int64_t *weights_ns)
{
	enum cause largest = CAUSE_RUNNING;

	for (int cause = 0; cause < NR_CAUSES; cause++)
		if (weights_ns[cause] > weights_ns[largest])
			largest = cause;
	return largest;
}

enum cause causes_largest(json_object *pauses)
{
	int64_t weights_ns[NR_CAUSES] = {};

	for (size_t i = 0; i < count_items(pauses); i++)
		weigh(item_at(pauses, i), weights_ns);
	return heaviest(weights_ns);
}

static const char *last_to_stop(json_object *pauses, size_t index)
{
	return get_text(get(item_at(pauses, index), "last_to_stop"), "comm");
}

const char *causes_slowest_thread(json_object *pauses)
{
	const char *slowest = NULL;
	int64_t most_ns = 0;

	for (size_t i = 0; i < count_items(pauses); i++) {
		const char *name = last_to_stop(pauses, i);
		int64_t total_ns = 0;

		for (size_t j = i; *name && j < count_items(pauses); j++)
			if (!strcmp(last_to_stop(pauses, j), name))
				total_ns += get_int(item_at(pauses, j), "stopping_ns");
		if (total_ns > most_ns) {
			most_ns = total_ns;
			slowest = name;
		}
	}
	return slowest;
}

static void add_parts(json_object *to, json_object *pause)
{
	copy_member(to, pause, "duration_ns");
	/* Never null, so that the four parts always add up. */
	put_int(to, "stopping_ns", get_int(pause, "stopping_ns"));
	put(to, "stopping_seen", json_object_new_boolean(!!get(pause, "stopping_ns")));
	copy_member(to, pause, "running_ns");
	copy_member(to, pause, "waiting_ns");
	copy_member(to, pause, "blocked_ns");
	copy_member(to, pause, "throttled_ns");
}

void causes_describe(json_object *to, json_object *pause)
{
	int64_t weights_ns[NR_CAUSES] = {};

	copy_member(to, pause, "start_ns");
	add_parts(to, pause);
	weigh(pause, weights_ns);
	put(to, "cause", new_text(cause_names[heaviest(weights_ns)]));
	copy_member(to, pause, "collection");
	put(to, "last_to_stop", NULL);
	if (get(pause, "comm") || get(pause, "tid")) {
		json_object *thread = put_object(to, "last_to_stop");

		copy_member(thread, pause, "tid");
		copy_member(thread, pause, "comm");
	}
}

void causes_report(json_object *pauses, json_object *watch)
{
	json_object *longest = put_array(pauses, "longest"), *pause;

	for (size_t i = 0; (pause = item_at(get(watch, "longest_pause"), i)); i++)
		causes_describe(append_object(longest), pause);
	add_parts(put_object(pauses, "by_cause"), get(watch, "all_pauses"));
	put(pauses, "cause",
	    count_items(longest) ? new_text(cause_names[causes_largest(longest)]) : NULL);
}

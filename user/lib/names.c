// SPDX-License-Identifier: MIT
/* The table of span names. It only grows, so readers take no lock, and a child inherits it. */
#include "names.h"
#include "watch.h"

SAME_AS_KERNEL(MUTASTAT_SPANS_MAX, MUTASTAT_MAX_SPANS);
SAME_AS_KERNEL(MUTASTAT_NAME_MAX, MUTASTAT_MAX_NAME_LEN);
SAME_AS_KERNEL(MUTASTAT_PAUSE, MUTASTAT_SPAN_KIND_PAUSE);
SAME_AS_KERNEL(MUTASTAT_STALL, MUTASTAT_SPAN_KIND_STALL);
SAME_AS_KERNEL(MUTASTAT_WORK, MUTASTAT_SPAN_KIND_WORK);
SAME_AS_KERNEL(MUTASTAT_PLAIN, MUTASTAT_SPAN_KIND_PLAIN);

static struct mutastat_device_span definitions[MUTASTAT_SPANS_MAX];
static int nr_definitions;

/* NULL for a bad id. */
const struct mutastat_device_span *mutastat_definition(int span)
{
	return span >= 0 && span < load_acquire(nr_definitions) ? &definitions[span] : NULL;
}

/* Tells the kernel of a span, once in each process. Returns its index there, or -errno. */
int mutastat_announce(struct process *process, int span)
{
	int index = READ_ONCE(process->span_index[span]) - 1;

	if (process->error)
		return process->error;
	if (definitions[span].kind != MUTASTAT_PLAIN)
		mutastat_start_watch(process);
	if (index < 0) {
		index = mutastat_request(MUTASTAT_IOC_SPAN, &definitions[span]);
		WRITE_ONCE(process->span_index[span], index + 1);
	}
	return index;
}

static int find_or_add(const char *name, size_t length, enum mutastat_kind kind)
{
	int i;

	for (i = 0; i < nr_definitions; i++) {
		if (!strcmp(definitions[i].name, name))
			return definitions[i].kind == kind ? i : -EEXIST;
	}
	if (i == MUTASTAT_SPANS_MAX)
		return -E2BIG;
	definitions[i] = (struct mutastat_device_span){ .kind = kind };
	memcpy(definitions[i].name, name, length);
	store_release(nr_definitions, i + 1);
	return i;
}

int mutastat_span(const char *name, enum mutastat_kind k)
{
	size_t length = name ? strnlen(name, MUTASTAT_NAME_MAX + 1) : 0;
	struct process *process;
	int span;

	if (!length || (unsigned int)k > MUTASTAT_PLAIN)
		return -EINVAL;
	if (length > MUTASTAT_NAME_MAX)
		return -ENAMETOOLONG;
	process = current_thread()->process;
	pthread_mutex_lock(&process->define_lock);
	span = find_or_add(name, length, k);
	pthread_mutex_unlock(&process->define_lock);
	if (span >= 0)
		mutastat_announce(process, span);
	return span;
}

const char *mutastat_span_name(int span)
{
	const struct mutastat_device_span *definition = mutastat_definition(span);

	return definition ? definition->name : NULL;
}

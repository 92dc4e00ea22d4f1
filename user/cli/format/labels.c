// SPDX-License-Identifier: GPL-2.0
/* Kept between scrapes, since finding a cgroup costs a visit to /proc. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/labels.h"

/* How long a move to another cgroup can go unnoticed. */
#define LABELS_LIFE_NS (60 * NS_PER_S)
#define UNIFIED "0::"

static struct labels *cache;
static size_t nr_cached;

/* Its path in the unified hierarchy, or "". */
static char *cgroup_of(pid_t pid)
{
	char *path __scoped = format_text("/proc/%d/cgroup", pid);
	char *line __scoped = NULL;
	FILE *file = fopen(path, "re");
	const char *cgroup = "";
	size_t size = 0;

	while (file && !*cgroup && getline(&line, &size, file) > 0) {
		*strchrnul(line, '\n') = '\0';
		if (!strncmp(line, UNIFIED, strlen(UNIFIED)))
			cgroup = line + strlen(UNIFIED);
	}
	if (file)
		fclose(file);
	return must(strdup(cgroup));
}

/* The format has no escape for most controls, and its text often ends up on a terminal. */
static char *label_value(const char *bytes)
{
	char *text __scoped = printable_text(bytes);
	char *value = must(malloc(2 * strlen(text) + 1)), *end = value;

	for (const char *from = text; *from; from++) {
		if (*from == '"' || *from == '\\')
			*end++ = '\\';
		*end++ = *from;
	}
	*end = '\0';
	return value;
}

static struct labels make_labels(const struct reading *reading, int64_t time_ns)
{
	char *path __scoped = cgroup_of(reading->pid);
	char *cgroup __scoped = label_value(path);
	char *comm __scoped = label_value(reading->comm);
	char *runtime __scoped = label_value(reading->profile);
	struct labels labels = {
		.id = reading->id,
		.made_ns = time_ns,
		.comm = must(strdup(reading->comm)),
		.profile = must(strdup(reading->profile)),
		.text = format_text("pid=\"%d\",comm=\"%s\",runtime=\"%s\",cgroup=\"%s\"",
				    reading->pid, comm, runtime, cgroup),
	};

	labels.len = strlen(labels.text);
	return labels;
}

static struct labels take_or_make(const struct reading *reading, int64_t time_ns)
{
	struct labels *old = nr_cached ? bsearch(&reading->id, cache, nr_cached, sizeof(*cache),
						 compare_ids) : NULL;
	struct labels labels;

	if (!old || time_ns - old->made_ns > LABELS_LIFE_NS || strcmp(old->comm, reading->comm) ||
	    strcmp(old->profile, reading->profile))
		return make_labels(reading, time_ns);
	labels = *old;
	*old = (struct labels){ .id = old->id };
	return labels;
}

const struct labels *labels_of(const struct readings *readings)
{
	struct labels *fresh = must(calloc(readings->count + 1, sizeof(*fresh)));
	int64_t time_ns = now_ns();

	for (size_t i = 0; i < readings->count; i++)
		fresh[i] = take_or_make(&readings->items[i], time_ns);
	for (size_t i = 0; i < nr_cached; i++) {
		free(cache[i].comm);
		free(cache[i].profile);
		free(cache[i].text);
	}
	free(cache);
	cache = fresh;
	nr_cached = readings->count;
	return cache;
}

// SPDX-License-Identifier: GPL-2.0
/* A scrape has tens of thousands of samples, so each is put together by copying, not by printf. */
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "format/exposition.h"
#include "format/labels.h"
#include "report/report.h"

/* More than a sample takes without its process's labels, and than a family's heading. */
#define SAMPLE_BYTES 160
#define HEADING_BYTES 384

/* The decimal places between the module's unit and Prometheus's. */
enum { WHOLE = 0, FROM_PPM = 6, FROM_NS = 9 };

struct page {
	const struct readings *readings;
	const struct labels *labels;
	char *end;
};

struct family {
	const char *name, *type;
	void (*put)(struct page *page, const struct family *family);
	enum figure figure;
	unsigned int places;
	const char *help;
	const char *label;
	const char *const *values;
};

/* What follows a sample's name and its own labels. */
static char *put_tail(char *to, const struct labels *labels, uint64_t value, unsigned int places)
{
	to = mempcpy(to, labels->text, labels->len);
	to = put_number(stpcpy(to, "} "), value, places);
	*to++ = '\n';
	return to;
}

static void put_sample(struct page *page, size_t process, const char *head, unsigned int figure,
		       unsigned int places)
{
	uint64_t value = page->readings->items[process].figures[figure];

	if (value != UNAVAILABLE)
		page->end = put_tail(stpcpy(page->end, head), &page->labels[process], value, places);
}

static void put_plain(struct page *page, const struct family *family)
{
	char *head __scoped = format_text("%s{", family->name);

	for (size_t i = 0; i < page->readings->count; i++)
		put_sample(page, i, head, family->figure, family->places);
}

static void put_split(struct page *page, const struct family *family)
{
	for (unsigned int part = 0; family->values[part]; part++) {
		char *head __scoped = format_text("%s{%s=\"%s\",", family->name, family->label,
						  family->values[part]);

		for (size_t i = 0; i < page->readings->count; i++)
			put_sample(page, i, head, family->figure + part, family->places);
	}
}

static void put_histogram(struct page *page, const struct family *family)
{
	char *sum __scoped = format_text("%s_sum{", family->name);
	char *count __scoped = format_text("%s_count{", family->name);
	char *buckets[NR_BOUNDS + 1];

	for (int bucket = 0; bucket <= NR_BOUNDS; bucket++) {
		char bound[NUMBER_BYTES] = "+Inf";

		if (bucket < NR_BOUNDS)
			*put_number(bound, bucket_bounds_ns[bucket], FROM_NS) = '\0';
		buckets[bucket] = format_text("%s_bucket{le=\"%s\",", family->name, bound);
	}
	for (size_t i = 0; i < page->readings->count; i++) {
		for (int bucket = 0; bucket <= NR_BOUNDS; bucket++)
			put_sample(page, i, buckets[bucket], family->figure + bucket, WHOLE);
		put_sample(page, i, sum, family->figure + NR_BOUNDS + 1, family->places);
		put_sample(page, i, count, family->figure + NR_BOUNDS, WHOLE);
	}
}

static void put_curve(struct page *page, const struct family *family, unsigned int curve)
{
	char *head __scoped = format_text("%s{curve=\"%s\",window_seconds=\"", family->name,
					  curve_names[curve]);

	for (size_t i = 0; i < page->readings->count; i++) {
		const struct reading *reading = &page->readings->items[i];

		for (unsigned int window = 0; window < reading->nr_windows; window++) {
			uint64_t value = reading->figures[family->figure + window * NR_CURVES + curve];
			char *to;

			if (value == UNAVAILABLE)
				continue;
			to = put_number(stpcpy(page->end, head), reading->windows_ns[window], FROM_NS);
			page->end = put_tail(stpcpy(to, "\","), &page->labels[i], value,
					     family->places);
		}
	}
}

static void put_curves(struct page *page, const struct family *family)
{
	for (unsigned int curve = 0; curve < NR_CURVES; curve++)
		put_curve(page, family, curve);
}

static const struct family families[] = {
	{ "mutastat_watched_seconds_total", "counter", put_plain, FIGURE_ELAPSED, FROM_NS,
	  .help = "Time since the watch began." },
	{ "mutastat_cpus", "gauge", put_plain, FIGURE_CPUS, WHOLE,
	  .help = "CPUs that the process may use." },
	{ "mutastat_threads", "gauge", put_split, FIGURE_THREADS, WHOLE,
	  "Live threads.", "role", role_names },
	{ "mutastat_cpu_seconds_total", "counter", put_split, FIGURE_CPU, FROM_NS,
	  "CPU time, with the collector's work on any thread under gc.", "role", role_names },
	{ "mutastat_runqueue_wait_seconds_total", "counter", put_split, FIGURE_WAIT, FROM_NS,
	  "Time that threads were runnable and had no CPU.", "role", role_names },
	{ "mutastat_collections_total", "counter", put_plain, FIGURE_COLLECTIONS, WHOLE,
	  .help = "Collections that have ended." },
	{ "mutastat_pause_seconds", "histogram", put_histogram, FIGURE_PAUSES, FROM_NS,
	  .help = "Finished pauses of the whole application." },
	{ "mutastat_stall_seconds", "histogram", put_histogram, FIGURE_STALLS, FROM_NS,
	  .help = "Finished stalls of single threads." },
	{ "mutastat_pause_cause_seconds_total", "counter", put_split, FIGURE_CAUSES, FROM_NS,
	  "Time in pauses, by what it was spent on.", "cause", pause_cause_names },
	{ "mutastat_pause_throttled_seconds_total", "counter", put_plain, FIGURE_PAUSE_THROTTLED,
	  FROM_NS, .help = "Time in pauses that the cgroup's CPU quota explains." },
	{ "mutastat_throttled_seconds_total", "counter", put_plain, FIGURE_THROTTLED, FROM_NS,
	  .help = "Time that the cgroup was throttled, summed over CPUs." },
	{ "mutastat_mmu_ratio", "gauge", put_curves, FIGURE_MMU, FROM_PPM,
	  .help = "Minimum mutator utilization since the watch began or was reset." },
	{ "mutastat_recent_mmu_ratio", "gauge", put_curves, FIGURE_RECENT_MMU, FROM_PPM,
	  .help = "Minimum mutator utilization in the current epoch and the one before." },
	{ "mutastat_lost_events_total", "counter", put_plain, FIGURE_LOST, WHOLE,
	  .help = "Events that the module could not keep." },
};

/* No figure makes more than one sample, but for a histogram's count. */
static size_t most_bytes(const struct page *page)
{
	size_t size = ARRAY_SIZE(families) * HEADING_BYTES;

	for (size_t i = 0; i < page->readings->count; i++)
		size += (NR_FIGURES + 2) * (SAMPLE_BYTES + page->labels[i].len);
	return size;
}

static void put_family(struct page *page, const struct family *family)
{
	char *heading __scoped = format_text("# HELP %1$s %2$s\n# TYPE %1$s %3$s\n", family->name,
					     family->help, family->type);

	page->end = stpcpy(page->end, heading);
	family->put(page, family);
}

char *exposition_take(const char *prelude, size_t *len)
{
	static struct readings readings;
	struct page page = { .readings = &readings };
	char *text;

	if (readings_take(&readings))
		return NULL;
	page.labels = labels_of(&readings);
	text = must(malloc(strlen(prelude) + most_bytes(&page)));
	page.end = stpcpy(text, prelude);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		put_family(&page, &families[i]);
	*len = page.end - text;
	return text;
}

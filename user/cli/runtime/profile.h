/* SPDX-License-Identifier: GPL-2.0 */
/* A runtime's description, as Documentation/profiles.md defines it. */
#ifndef MUTASTAT_CLI_PROFILE_H
#define MUTASTAT_CLI_PROFILE_H

#include <linux/mutastat.h>

#include "base/util.h"
#include "runtime/image.h"

#define MAX_CHOICES 16
#define MAX_VARIANTS 16
#define MAX_PROFILE_RULES 96
#define MAX_PROFILE_PROBES 32

struct globs {
	const char *items[MAX_CHOICES];
	unsigned int count;
};

/* Things to look for in a file, the best first. */
struct marks {
	struct mark items[MAX_CHOICES];
	unsigned int count;
};

struct rule {
	const char *glob;
	enum mutastat_role role;
	enum mutastat_generation generation;
};

/* Every named section starts with one. */
struct heading {
	const char *name;
	int line;
};

struct span {
	struct heading heading;
	bool has_kind;
	enum mutastat_span_kind kind;
	unsigned int flags;
	enum mutastat_generation generation;
};

struct test {
	uint64_t mask, equals;
};

struct action {
	enum mutastat_verb verb;
	/* NULL for the verbs that are about a collection, which may have a kind. */
	const struct span *span;
	bool has_kind;
	enum mutastat_collection_kind kind;
	struct operand id, flag, when;
	struct test test;
};

struct actions {
	struct action items[MUTASTAT_MAX_ACTIONS];
	unsigned int count;
};

/* When a probe that never fired is a sign of trouble. */
enum expectation { EXPECTED_MAYBE, EXPECTED_ALWAYS, EXPECTED_WITH_PAUSES };

struct variant {
	struct heading heading;
	struct globs threads, arguments;
};

struct probe {
	struct heading heading;
	struct marks marks;
	struct actions at_entry, at_return;
	/* What is blind without this probe, under @variant or else under all. */
	unsigned int blinds;
	const struct variant *variant;
	/* Hits a second, or 0. */
	uint32_t max_rate;
	enum expectation expected;
};

struct profile {
	struct profile *next;
	const char *name, *label, *cure;
	struct globs files;
	struct marks marks;
	/* What is blind unless probes show it. */
	unsigned int hidden;
	struct rule rules[MAX_PROFILE_RULES];
	struct span spans[MUTASTAT_MAX_SPANS];
	struct variant variants[MAX_VARIANTS];
	struct probe probes[MAX_PROFILE_PROBES];
	unsigned int nr_rules, nr_spans, nr_variants, nr_probes;
};

/* Ends the program if the file is malformed. A profile is never freed. */
struct profile *profile_read(const char *path);
bool globs_match(const struct globs *globs, const char *text);

#endif

// SPDX-License-Identifier: GPL-2.0
/* The input is a profile. It is applied to each seed program, as far as the module's request. */
#include <fcntl.h>
#include <netlink/msg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"
#include "module/request.h"
#include "runtime/process.h"

#define REQUEST_BYTES 32768

static const char *program;
static struct profile *profile;
static struct plan plan;

/* The process has one library, and that and its executable are both @program. */
int __wrap_process_mappings(pid_t pid, struct mappings *mappings)
{
	*mappings = (struct mappings){ must(calloc(1, sizeof(struct mapping))), 1 };
	mappings->items->path = must(strdup("/lib/libseed.so"));
	return 0;
}

int __wrap_process_open(pid_t pid, const struct mapping *mapping)
{
	int fd = open(program, O_RDONLY);

	assert(fd >= 0);
	return fd;
}

static unsigned int count_verb(const struct actions *actions, enum mutastat_verb verb,
			       const struct span *span)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < actions->count; i++)
		count += actions->items[i].verb == verb && actions->items[i].span == span;
	return count;
}

static void check_span_can_end(const struct span *span)
{
	unsigned int begins = 0, ends = 0;

	for (unsigned int i = 0; i < 2 * profile->nr_probes; i++) {
		const struct probe *probe = &profile->probes[i / 2];
		const struct actions *actions = i % 2 ? &probe->at_return : &probe->at_entry;

		begins += plan.places[i / 2].found * count_verb(actions, MUTASTAT_VERB_BEGIN, span);
		ends += plan.places[i / 2].found * count_verb(actions, MUTASTAT_VERB_END, span);
	}
	assert(ends || !begins);
}

static void put_request(void *request)
{
	request_put_plan(request, &plan);
}

static void apply_to(const char *path)
{
	static const struct options options = { .profile = "chosen" };

	program = path;
	plan_init(&plan, getpid(), &options, profile);
	plan_detect(&plan, profile);
	plan_describe(&plan);
	for (unsigned int i = 0; i < profile->nr_spans; i++)
		check_span_can_end(&profile->spans[i]);
	plan_close_file(&plan);
}

static void read_profile(void *path)
{
	profile = profile_read(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct nl_msg *request;

	if (!fuzz_try(read_profile, fuzz_file(data, size)->path))
		return 0;
	/* A profile is never freed. */
	fuzz_hold();
	apply_to(PROGRAMS "/go-stripped");
	apply_to(PROGRAMS "/native");
	plan_find_variant(&plan);
	plan_describe(&plan);
	request = must(nlmsg_alloc_size(REQUEST_BYTES));
	fuzz_try(put_request, request);
	nlmsg_free(request);
	fuzz_release();
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* /dev/mutastat without the library: its slots, and its refusals. */
#include <fcntl.h>
#include <linux/mutastat_device.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "harness.h"
#include "timing.h"

#define PAGE	4096
#define WRITABLE	(PROT_READ | PROT_WRITE)
#define EXPECT_ERROR(error, call) EXPECT_EQ(error, (long)(call) == -1 ? errno : 0)

static int device;
static struct mutastat_clock_slot *clocks;
static struct mutastat_phase_slot *phases;

static void open_device(void)
{
	device = open(MUTASTAT_DEVICE, O_RDWR);
	require(device >= 0);
}

static void *map_clocks(int protection, int flags)
{
	return mmap(NULL, MUTASTAT_CLOCKS_SIZE, protection, flags, device, MUTASTAT_CLOCKS_OFFSET);
}

static void *map_phases(size_t size, off_t skip)
{
	return mmap(NULL, size, WRITABLE, MAP_SHARED, device, MUTASTAT_PHASES_OFFSET + skip);
}

/* Returns the caller's slot. */
static int become_client(void)
{
	int slot;

	open_device();
	clocks = map_clocks(PROT_READ, MAP_SHARED);
	phases = map_phases(MUTASTAT_PHASES_SIZE, 0);
	slot = ioctl(device, MUTASTAT_IOC_THREAD);
	require(clocks != MAP_FAILED && phases != MAP_FAILED && slot >= 0);
	return slot;
}

static void *take_slot(void *highest)
{
	static const struct mutastat_phase_slot clean;
	const size_t used = offsetof(struct mutastat_phase_slot, reserved);
	int slot = ioctl(device, MUTASTAT_IOC_THREAD);

	require(slot >= 0 && slot == ioctl(device, MUTASTAT_IOC_THREAD));
	require(clocks[slot].tid == (__u32)gettid() && clocks[slot].cycles < 0);
	require(!memcmp(&phases[slot], &clean, used));
	memset(&phases[slot], 0xa5, sizeof(clean));
	if (slot > *(int *)highest)
		*(int *)highest = slot;
	return NULL;
}

TEST(slots_are_reused_and_clean)
{
	int highest = become_client();

	for (int i = 0; i < 1500; i++)
		in_thread(take_slot, &highest);
	/* A few may be waiting for their threads' last switch, or for a grace period. */
	TH_LOG("the highest slot of 1500 threads: %d", highest);
	EXPECT_GT(500, highest);
}

TEST(needs_a_client)
{
	struct mutastat_device_span span = { "a", .kind = MUTASTAT_SPAN_KIND_PAUSE };
	struct mutastat_device_results results;
	struct mutastat_device_role role = {};
	struct mutastat_device_info info;

	open_device();
	EXPECT_ERROR(0, ioctl(device, MUTASTAT_IOC_INFO, &info));
	EXPECT_EQ(MUTASTAT_DEVICE_VERSION, info.version);
	EXPECT_ERROR(0, ioctl(device, MUTASTAT_IOC_MARK, &span));
	EXPECT_ERROR(ENOTCONN, ioctl(device, MUTASTAT_IOC_THREAD));
	EXPECT_ERROR(ENOTCONN, ioctl(device, MUTASTAT_IOC_SPAN, &span));
	EXPECT_ERROR(ENOTCONN, ioctl(device, MUTASTAT_IOC_ROLE, &role));
	EXPECT_ERROR(ENOTCONN, ioctl(device, MUTASTAT_IOC_WATCH));
	EXPECT_ERROR(ENOTCONN, ioctl(device, MUTASTAT_IOC_RESULTS, &results));
}

TEST(bad_requests)
{
	static const unsigned long with_pointer[] = {
		MUTASTAT_IOC_INFO, MUTASTAT_IOC_MARK, MUTASTAT_IOC_SPAN, MUTASTAT_IOC_ROLE,
		MUTASTAT_IOC_RESULTS
	};
	struct mutastat_device_span spans[] = {
		{ "", .kind = 0 }, { "no NUL", .kind = 0 }, { "a", .kind = 99 },
		{ "a", .flags = 1U << 31 }, { "a", .generation = 99 },
	}, verb = { "a", .verb = 99 };
	struct mutastat_device_role roles[] = { { .role = 99 }, { .generation = 99 } };
	struct mutastat_device_results results;

	become_client();
	memset(spans[1].name, 'x', sizeof(spans[1].name));
	EXPECT_ERROR(ENOENT, ioctl(device, MUTASTAT_IOC_RESULTS, &results));
	EXPECT_ERROR(0, ioctl(device, MUTASTAT_IOC_WATCH));
	EXPECT_ERROR(ENOTTY, ioctl(device, _IO(MUTASTAT_IOC_MAGIC, 0xff)));
	EXPECT_ERROR(EINVAL, ioctl(device, MUTASTAT_IOC_MARK, &verb));
	for (size_t i = 0; i < ARRAY_SIZE(with_pointer); i++)
		EXPECT_ERROR(EFAULT, ioctl(device, with_pointer[i], NULL));
	for (size_t i = 0; i < ARRAY_SIZE(spans); i++) {
		EXPECT_EQ(-1, ioctl(device, MUTASTAT_IOC_SPAN, &spans[i]));
		EXPECT_EQ(-1, ioctl(device, MUTASTAT_IOC_MARK, &spans[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		EXPECT_ERROR(EINVAL, ioctl(device, MUTASTAT_IOC_ROLE, &roles[i]));
}

TEST(too_many_names_and_random_marks)
{
	struct mutastat_device_results results;
	struct mutastat_device_span span = {};

	become_client();
	ASSERT_EQ(0, ioctl(device, MUTASTAT_IOC_WATCH));
	for (int i = 0; i <= MUTASTAT_MAX_SPANS; i++) {
		sprintf(span.name, "%d", i);
		span.kind = i % 4;
		EXPECT_ERROR(i < MUTASTAT_MAX_SPANS ? 0 : E2BIG,
			     ioctl(device, MUTASTAT_IOC_SPAN, &span));
	}
	srand(1);
	for (int i = 0; i < 5000; i++) {
		int number = rand() % (2 * MUTASTAT_MAX_SPANS);

		sprintf(span.name, "%d", number);
		span.kind = rand() % 8 ? number % 4 : rand() % 4;
		span.verb = rand() % (MUTASTAT_VERB_MAX + 1);
		ioctl(device, MUTASTAT_IOC_MARK, &span);
	}
	ASSERT_EQ(0, ioctl(device, MUTASTAT_IOC_RESULTS, &results));
	EXPECT_LT(0, results.pauses);
	EXPECT_GE(results.elapsed_ns, results.pause_ns);
}

TEST(bad_mappings)
{
	open_device();
	EXPECT_EQ(MAP_FAILED, map_clocks(WRITABLE, MAP_SHARED));
	EXPECT_EQ(MAP_FAILED, map_clocks(WRITABLE, MAP_PRIVATE));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_READ, MAP_SHARED, device, 0));
	become_client();
	EXPECT_EQ(MAP_FAILED, map_phases(MUTASTAT_PHASES_SIZE + PAGE, 0));
	EXPECT_EQ(MAP_FAILED, map_phases(MUTASTAT_PHASES_SIZE, PAGE));
	EXPECT_EQ(MAP_FAILED, map_phases(MUTASTAT_PHASES_SIZE, 1LL << 44));
	EXPECT_EQ(MAP_FAILED, mremap(clocks, MUTASTAT_CLOCKS_SIZE, 2 * MUTASTAT_CLOCKS_SIZE,
				     MREMAP_MAYMOVE));
}

TEST(clocks_cannot_be_made_writable)
{
	int slot = become_client(), memory = open("/proc/self/mem", O_RDWR);

	ASSERT_LE(0, memory);
	EXPECT_ERROR(EACCES, mprotect(clocks, MUTASTAT_CLOCKS_SIZE, WRITABLE));
	/* As a debugger would write. */
	EXPECT_EQ(-1, pwrite(memory, "junk", 4, (off_t)&clocks[slot].tid));
	EXPECT_ERROR(EFAULT, ioctl(device, MUTASTAT_IOC_INFO, &clocks[slot]));
	EXPECT_EQ(gettid(), (pid_t)clocks[slot].tid);
}

TEST(child_inherits_nothing)
{
	pid_t child;

	become_client();
	child = fork();
	if (!child) {
		require(msync(clocks, PAGE, MS_ASYNC) && msync(phases, PAGE, MS_ASYNC));
		require(ioctl(device, MUTASTAT_IOC_THREAD) < 0 && errno == ENOTCONN);
		_exit(0);
	}
	EXPECT_TRUE(succeeds(child));
}

TEST(leaving_and_coming_back)
{
	for (int i = 0; i < 20; i++) {
		int slot = become_client();
		__u64 switches = clocks[slot].switches;

		EXPECT_ERROR(0, ioctl(device, MUTASTAT_IOC_WATCH));
		/* The mappings alone keep the clock going, even once their pages are dropped. */
		close(device);
		madvise(clocks, MUTASTAT_CLOCKS_SIZE, MADV_DONTNEED);
		nap(2 * MS);
		while (clocks[slot].switches == switches)
			nap(MS);
		munmap(clocks, MUTASTAT_CLOCKS_SIZE);
		munmap(phases, MUTASTAT_PHASES_SIZE);
	}
}

TEST_HARNESS_MAIN

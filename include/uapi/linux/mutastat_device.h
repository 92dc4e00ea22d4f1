/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * /dev/mutastat, as the library uses it. Every request is about the caller's
 * own process, whichever descriptor of the device it comes through, and needs
 * no privilege. Reserved fields are zero.
 */
#ifndef _UAPI_LINUX_MUTASTAT_DEVICE_H
#define _UAPI_LINUX_MUTASTAT_DEVICE_H

#include <linux/ioctl.h>
#include <linux/mutastat.h>
#include <linux/types.h>

#define MUTASTAT_DEVICE		"/dev/mutastat"
#define MUTASTAT_DEVICE_VERSION	1
#define MUTASTAT_MAX_SLOTS	65536

/*
 * Two areas, each mapped whole with MAP_SHARED, and each an array indexed by a
 * thread's slot. Their pages are made when touched; touching the phases of a
 * slot before a thread has it spoils them for good. Mapping either area makes the
 * process a client until it unmaps them and closes that descriptor, execs or
 * exits. A forked child has neither mapping.
 */
#define MUTASTAT_CLOCKS_OFFSET	0		/* PROT_READ only */
#define MUTASTAT_CLOCKS_SIZE	(MUTASTAT_MAX_SLOTS * sizeof(struct mutastat_clock_slot))
#define MUTASTAT_PHASES_OFFSET	0x1000000	/* the program writes */
#define MUTASTAT_PHASES_SIZE	(MUTASTAT_MAX_SLOTS * sizeof(struct mutastat_phase_slot))

/**
 * struct mutastat_clock_slot - a thread's clock, which the switch hook keeps current
 * @cycles: off a CPU, the thread's cycles. On one, those less the counter, and
 *	so negative. It changes at every switch, so it is its own sequence
 *	count: read it, read the counter, and retry if it has changed.
 * @switches: how often the thread has left a CPU since it got the slot
 * @born: the counter when it got the slot, less its cycles then. Its time off
 *	a CPU since is the counter, less @born, less its cycles.
 * @tid: in its own namespace; 0 once it has exited and the slot is free
 * @reserved: pads the slot to a cache line
 */
struct mutastat_clock_slot {
	__s64 cycles;
	__u64 switches;
	__u64 born;
	__u32 tid;
	__u32 reserved[9];
};

/**
 * struct mutastat_phase_counters - one span on one thread, in cycles
 * @count: finished spans
 * @wall: the sum of finished increments
 * @cpu: the thread's cycles in them
 * @max: the longest of them. The kernel takes it, leaving 0, when it reads.
 *
 * The first three only grow. The kernel trusts none of them.
 */
struct mutastat_phase_counters {
	__u64 count;
	__u64 wall;
	__u64 cpu;
	__u64 max;
};

/**
 * struct mutastat_phase_slot - a thread's phases; zero when the thread gets it
 * @spans: by the index that MUTASTAT_IOC_SPAN gave
 * @longest: its longest increment since the program last cleared its phases
 * @longest_span: the index of that increment's span
 * @reserved: pads the slot to 4 KB
 */
struct mutastat_phase_slot {
	struct mutastat_phase_counters spans[MUTASTAT_MAX_SPANS];
	__u64 longest;
	__u64 longest_span;
	__u64 reserved[254];
};

/**
 * struct mutastat_device_info - what the module counts with
 * @version: MUTASTAT_DEVICE_VERSION
 * @clock: an enum mutastat_clock. Unless it is the counter, a program should
 *	make its cycles from the kernel's clocks and not from a slot's @cycles.
 * @cycles_per_second: the rate, whichever it is. Fixed while the module is loaded.
 */
struct mutastat_device_info {
	__u32 version;
	__u32 clock;
	__u64 cycles_per_second;
};

/**
 * struct mutastat_device_span - a span, and what to do with it
 * @name: ends with a NUL, and is not empty
 * @kind: an enum mutastat_span_kind
 * @flags: MUTASTAT_SPAN_FLAG_COLLECTION, or 0
 * @generation: an enum mutastat_generation
 * @verb: for MUTASTAT_IOC_MARK, an enum mutastat_verb up to MUTASTAT_VERB_LABEL
 */
struct mutastat_device_span {
	char name[MUTASTAT_MAX_NAME_LEN + 1];
	__u32 kind;
	__u32 flags;
	__u32 generation;
	__u32 verb;
};

struct mutastat_device_role {
	__u32 role;		/* enum mutastat_role */
	__u32 generation;	/* enum mutastat_generation */
};

/* The end of a collection. */
struct mutastat_device_collection {
	__u64 id;
	__u32 kind;	/* enum mutastat_collection_kind */
	__u32 flag;	/* 1 if old marking is done, or a degenerated collection bootstraps it */
};

/**
 * struct mutastat_device_value - a value for one of the program's own series
 * @name: ends with a NUL, and is not empty
 * @value: less than 2^63
 * @duration_ns: it belongs to this long before now; 0 makes it a point
 * @capacity: if not 0, a counter is smoothed to at most this much a second
 * @style: an enum mutastat_style
 * @reserved: 0
 *
 * The first value that a watch gets for a name settles its style and capacity.
 * Past MUTASTAT_MAX_OWN_SERIES names, values are counted as lost.
 */
struct mutastat_device_value {
	char name[MUTASTAT_MAX_NAME_LEN + 1];
	__u64 value;
	__u64 duration_ns;
	__u64 capacity;
	__u32 style;
	__u32 reserved;
};

#define MUTASTAT_NO_VALUE 0xffffffffU

/* The figures of the process's own watch. Ratios are in ppm, or MUTASTAT_NO_VALUE. */
struct mutastat_device_results {
	__u64 elapsed_ns;
	__u64 role_ns[4];	/* by enum mutastat_role */
	__u64 pauses;
	__u64 pause_ns;
	__u64 stalls;
	__u64 stall_ns;
	__u64 collections;
	__u32 gcu;		/* of the last collection's record */
	__u32 mu;
	__u32 mean;		/* of the mutator's share, over the last ten samples */
	__u32 average;		/* its decaying average */
	__u32 advice;		/* enum mutastat_advice, at the last collection */
	__u32 reserved;
	__u32 cpus;
	__u32 nr_windows;
	struct {
		__u64 window_ns;
		__u32 pause;
		__u32 cpu;
		__u32 effective;
		__u32 reserved;
	} mmu[MUTASTAT_MAX_WINDOWS];
};

#define MUTASTAT_IOC_MAGIC	0xb9

/* These four need no client. All but the first reach every watch of the process. */
#define MUTASTAT_IOC_INFO	_IOR(MUTASTAT_IOC_MAGIC, 0, struct mutastat_device_info)
#define MUTASTAT_IOC_MARK	_IOW(MUTASTAT_IOC_MAGIC, 1, struct mutastat_device_span)
#define MUTASTAT_IOC_COLLECTED	_IOW(MUTASTAT_IOC_MAGIC, 7, struct mutastat_device_collection)
#define MUTASTAT_IOC_VALUE	_IOW(MUTASTAT_IOC_MAGIC, 8, struct mutastat_device_value)

/*
 * The rest fail with ENOTCONN unless the process is a client.
 *
 * Returns the calling thread's slot, the same each time, or fails with ENOSPC.
 * Its cycles start from the kernel's own figure, which is exact just after a
 * read of CLOCK_THREAD_CPUTIME_ID.
 */
#define MUTASTAT_IOC_THREAD	_IO(MUTASTAT_IOC_MAGIC, 2)
/* Returns the index of the span with that name, or fails with E2BIG past MUTASTAT_MAX_SPANS. */
#define MUTASTAT_IOC_SPAN	_IOW(MUTASTAT_IOC_MAGIC, 3, struct mutastat_device_span)
/* Sets the calling thread's role for every watch, now and later, whatever their rules say. */
#define MUTASTAT_IOC_ROLE	_IOW(MUTASTAT_IOC_MAGIC, 4, struct mutastat_device_role)
/* Starts the process's own watch, unless it has one. It lasts as long as the client. */
#define MUTASTAT_IOC_WATCH	_IO(MUTASTAT_IOC_MAGIC, 5)
/* Reads that watch, or fails with ENOENT. */
#define MUTASTAT_IOC_RESULTS	_IOR(MUTASTAT_IOC_MAGIC, 6, struct mutastat_device_results)

#endif

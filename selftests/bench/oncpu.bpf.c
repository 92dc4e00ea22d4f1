// SPDX-License-Identifier: GPL-2.0
/*
 * The peer to beat: the cheapest eBPF found that gives one process's per-thread
 * CPU time and run-queue wait, each with a log2 histogram. It uses typed raw
 * tracepoints, a constant filter and an array indexed by thread id; task-local
 * storage costs nearly twice as much. It computes no roles and no MMU.
 */
#include "vmlinux.h"
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

struct thread {
	u64 since_ns, running_ns, waiting_ns, switches;
	u64 slices[32], waits[32];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 32768);
	__type(key, u32);
	__type(value, struct thread);
} threads SEC(".maps");

/* Set by the loader, so the compiler must not fold it; the verifier then does. */
const volatile int target;

static __always_inline u32 log2_of(u32 value)
{
	u32 log = 0;

#pragma unroll
	for (int shift = 16; shift; shift >>= 1) {
		if (value >> shift) {
			value >>= shift;
			log += shift;
		}
	}
	return log & 31;
}

static __always_inline struct thread *thread_of(struct task_struct *task)
{
	u32 tid = task->pid;

	return task->tgid == target ? bpf_map_lookup_elem(&threads, &tid) : NULL;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *task)
{
	struct thread *thread = thread_of(task);

	if (thread)
		thread->since_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct thread *out = thread_of(prev), *in;
	u64 now_ns = 0;

	if (out) {
		now_ns = bpf_ktime_get_ns();
		out->running_ns += now_ns - out->since_ns;
		out->slices[log2_of(now_ns - out->since_ns)]++;
		out->switches++;
		out->since_ns = now_ns;
	}
	in = thread_of(next);
	if (in) {
		now_ns = now_ns ?: bpf_ktime_get_ns();
		in->waiting_ns += now_ns - in->since_ns;
		in->waits[log2_of(now_ns - in->since_ns)]++;
		in->since_ns = now_ns;
	}
	return 0;
}

char LICENSE[] SEC("license") = "GPL";

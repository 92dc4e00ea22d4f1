# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT)
name: mutastat
protocol: genetlink-legacy
uapi-header: linux/mutastat.h
kernel-policy: per-op

doc: |
  What garbage collection costs a process. Times are nanoseconds, timestamps
  are CLOCK_MONOTONIC, ratios are parts per million, and pids are those of the
  sender's namespace. A figure that cannot be measured is left out.

definitions:
  - { name: ppm, type: const, value: 1000000 }
  - { name: max-watches-per-process, type: const, value: 4 }
  - { name: max-windows, type: const, value: 32 }
  - { name: max-rules, type: const, value: 128 }
  - { name: max-probes, type: const, value: 128 }
  - { name: max-actions, type: const, value: 8 }
  - { name: max-spans, type: const, value: 64 }
  - { name: max-own-series, type: const, value: 8 }
  - { name: bins, type: const, value: 1000 }
  - { name: max-cpus, type: const, value: 8192 }
  - { name: max-busiest, type: const, value: 64 }
  - { name: max-name-len, type: const, value: 63 }
  - { name: max-text-len, type: const, value: 255 }
  -
    name: role
    type: enum
    render-max: true
    entries: [ mutator, gc, jit, service ]
  -
    name: generation
    type: enum
    render-max: true
    entries: [ global, young, old ]
  -
    name: span-kind
    type: enum
    render-max: true
    entries: [ pause, stall, work, plain ]
  -
    name: span-flag
    type: flags
    entries:
      - name: collection
        doc: Every pause of this span is a collection.
      - name: main-only
        doc: A pause only on the main thread, and a stall on any other.
      - name: outlives-thread
        doc: The pause stays open when the thread that began it exits.
      - name: if-off-cpu
        doc: The stall is counted only if its thread left the CPU.
      - name: idle
        doc: |
          Work done only on CPUs that the application has no use for. Its time
          goes to gc, but it is not held against the application.
  -
    name: verb
    type: enum
    render-max: true
    entries:
      - name: begin
        doc: Open the span, unless this thread has it open.
      - name: end
        doc: Close the span, if it is open.
      - name: stopped
        doc: The world has stopped for this thread's open pause.
      - name: label
        doc: The pause in progress is a collection.
      - name: classify
        doc: The collection in progress is of this kind.
      - name: collected
        doc: |
          A collection has ended. Without a kind it is as classified, or else
          global. Without an id it is numbered from 0.
  -
    name: collection-kind
    type: enum
    render-max: true
    entries: [ global, young, bootstrap, mixed, full, degenerated, old-increment ]
  -
    name: advice
    type: enum
    entries: [ none, grow-young, grow-old ]
  -
    name: blind
    type: flags
    entries:
      - name: collector
        doc: Collector work cannot be told from the application's.
      - name: pauses
        doc: The runtime can pause unseen.
      - name: stalls
        doc: The runtime can stall threads unseen.
      - name: queues
        doc: The runtime queues its tasks out of the kernel's sight.
  -
    name: style
    type: enum
    render-max: true
    entries:
      - name: counter
        doc: Spreads each value over its bins, and folds by sum.
      - name: sampled
        doc: Sets the bins that it touches, and folds by mean.
  -
    name: interval
    type: enum
    render-max: true
    entries: [ pauses, stalls, slices, waits ]
  -
    name: clock
    type: enum
    entries: [ counter, monotonic ]
  -
    name: pmu
    type: enum
    entries:
      - name: "off"
        doc: The watch did not ask for the core's counters.
      - name: counting
        doc: Each usage has core-cycles and instructions.
      - name: absent
        doc: Some CPU cannot count them.
      - name: busy
        doc: Some CPU had no counters to spare, at the start or later.
      - name: denied
        doc: They take CAP_PERFMON.
  -
    name: thread-state
    type: enum
    entries: [ sleeping, waiting, running, exited ]

attribute-sets:
  -
    name: rule
    doc: Gives a role to threads by name or id. The first that matches decides.
    attributes:
      - { name: glob, type: string, checks: { max-len: 63 } }
      - { name: tid, type: u32 }
      - { name: role, type: u32, enum: role }
      - { name: generation, type: u32, enum: generation }
  -
    name: operand
    doc: A value that the program has at hand when a probe is hit.
    attributes:
      - { name: pad, type: pad }
      - { name: register, type: u32, doc: Its offset in struct pt_regs. }
      - name: displacement
        type: s32
        doc: If given, the value is in memory, this far past the register's.
      - name: size
        type: u32
        checks: { max: 8 }
        doc: In bytes, and 8 by default.
      - { name: mask, type: u64, doc: The bits that count; all by default. }
      - { name: equals, type: u64, doc: "In a condition, what they must be." }
  -
    name: action
    doc: |
      What a probe does when hit. Actions that name one span share it, and the
      first of them to be added gives its kind, flags and generation.
    attributes:
      - { name: verb, type: u32, enum: verb }
      - { name: span, type: string, checks: { max-len: 63 } }
      - { name: kind, type: u32, enum: span-kind }
      - { name: flags, type: u32, enum: span-flag }
      - { name: generation, type: u32, enum: generation }
      - name: when
        type: nest
        nested-attributes: operand
        doc: The action is taken only if this holds.
      - { name: collection-kind, type: u32, enum: collection-kind }
      - { name: collection-id, type: nest, nested-attributes: operand }
      - name: collection-flag
        type: nest
        nested-attributes: operand
        doc: If not 0, marking is done, or a degenerated collection bootstraps it.
  -
    name: probe
    attributes:
      - { name: pad, type: pad }
      - { name: name, type: string, checks: { max-len: 255 } }
      - { name: fd, type: u32, doc: "The sender's descriptor of the file." }
      - { name: offset, type: u64, doc: The instruction's offset in the file. }
      - { name: semaphore, type: u64, doc: A USDT semaphore's file offset. }
      - { name: at-return, type: flag, doc: Fire when the function returns. }
      - { name: action, type: nest, nested-attributes: action, multi-attr: true }
      - { name: hits, type: u64 }
      - name: max-rate
        type: u32
        doc: |
          Hits a second. Once one probe has been over its cap for a second, all
          that have a cap are removed.
      - { name: blind, type: u32, enum: blind, doc: What is lost with it then. }
      - { name: capped, type: flag, doc: It has been removed. }
  -
    name: usage
    doc: |
      CPU used. cycles, cpu-ns, core-cycles and instructions follow spans. The
      rest is the kernel's own accounting, which follows only the thread's role.
    attributes:
      - { name: pad, type: pad }
      - { name: role, type: u32, enum: role }
      - { name: threads, type: u32, doc: "Live; after exit, the most." }
      - { name: cycles, type: u64 }
      - { name: cpu-ns, type: u64 }
      - { name: runtime-ns, type: u64 }
      - { name: user-ns, type: u64 }
      - { name: system-ns, type: u64 }
      - { name: wait-ns, type: u64 }
      - { name: switches, type: u64 }
      - { name: core-cycles, type: u64, doc: "From the PMU, as is the next." }
      - { name: instructions, type: u64 }
  -
    name: tally
    doc: Finished intervals. The maximum is since the last reset.
    attributes:
      - { name: pad, type: pad }
      - { name: count, type: u64 }
      - { name: total-ns, type: u64 }
      - { name: max-ns, type: u64 }
  -
    name: phase
    doc: |
      A span's finished increments: for a watch, since it began and over all
      threads; for a thread, since that started, and only the library's spans.
    attributes:
      - { name: pad, type: pad }
      - { name: name, type: string }
      - { name: kind, type: u32, enum: span-kind }
      - { name: self-reported, type: flag }
      - { name: count, type: u64 }
      - { name: wall-ns, type: u64 }
      - { name: cpu-ns, type: u64 }
      - { name: max-ns, type: u64, doc: The longest since the reset. Not for a thread. }
  -
    name: pause
    doc: |
      A finished pause, or the sum of them all. Stopping, running, waiting and
      blocked add up to the duration; stopping is left out if it was not seen.
    attributes:
      - { name: pad, type: pad }
      - { name: start-ns, type: u64 }
      - { name: duration-ns, type: u64 }
      - { name: stopping-ns, type: u64, doc: Until the world had stopped. }
      - { name: running-ns, type: u64, doc: Its thread or a collector's ran. }
      - { name: waiting-ns, type: u64, doc: "None ran, but one was runnable." }
      - { name: blocked-ns, type: u64, doc: The rest. }
      - name: throttled-ns
        type: u64
        doc: How much of stopping and waiting the cgroup's throttling explains.
      - { name: collection, type: flag }
      - name: tid
        type: u32
        doc: The last thread to stop. Given only in the owner's pid namespace.
      - { name: comm, type: string }
  -
    name: stall
    attributes:
      - { name: pad, type: pad }
      - { name: start-ns, type: u64 }
      - { name: duration-ns, type: u64 }
      - { name: span, type: string }
      - { name: tid, type: u32, doc: Given only in the owner's pid namespace. }
      - { name: comm, type: string }
  -
    name: period
    doc: |
      The time since the previous collection's record, or since the previous
      periodic sample, and how its CPUs were used.
    attributes:
      - { name: pad, type: pad }
      - { name: end-ns, type: u64 }
      - { name: duration-ns, type: u64 }
      - { name: gcu, type: u32 }
      - { name: mu, type: u32 }
      - { name: collection-id, type: u64 }
      - { name: kind, type: u32, enum: collection-kind }
      - { name: marking-done, type: flag }
      - { name: bootstraps-old, type: flag }
      - { name: advice, type: u32, enum: advice }
      - { name: mean, type: u32, doc: The mutator's share over ten samples. }
      - { name: average, type: u32, doc: Its decaying average. }
  -
    name: series
    doc: |
      One series of the timeline. The module's own are mutator_cpu_ns,
      gc_cpu_ns, jit_cpu_ns, service_cpu_ns, pause_ns, stall_ns, switches,
      threads and rss_bytes, less those that are unavailable.
    attributes:
      - { name: pad, type: pad }
      - { name: id, type: u32, doc: The watch. }
      - { name: from-ns, type: u64, doc: Since the watch began; 0 by default. }
      - { name: to-ns, type: u64, doc: The same; now by default. }
      - { name: name, type: string }
      - { name: style, type: u32, enum: style }
      - { name: self-reported, type: flag }
      - { name: capacity, type: u64, doc: "Of a second, if it is smoothed." }
      - { name: bin-ns, type: u64 }
      - { name: first-bin, type: u32 }
      - name: bins
        type: binary
        sub-type: u64
        doc: Those that the range touches. All ones is a bin that was never set.
      - { name: total, type: u64, doc: "The sum, or mean, of the whole series." }
      - { name: value, type: u64, doc: "The same in the range, edges pro rata." }
  -
    name: timeline-news
    attributes:
      - { name: pad, type: pad }
      - { name: bin-ns, type: u64 }
      - { name: folds, type: u32, doc: How many there have been in all. }
      - { name: first-bin, type: u32, doc: The earliest that is new or changed. }
      - { name: completed, type: u32, doc: How many bins are complete. }
  -
    name: distribution
    doc: |
      Finished intervals, in 16 buckets an octave. Quantiles are buckets'
      midpoints. The maximum is since the last reset.
    attributes:
      - { name: pad, type: pad }
      - { name: id, type: u32, doc: The watch. }
      - name: wanted
        type: u32
        enum: interval
        enum-as-flags: true
        doc: All four by default.
      - { name: interval, type: u32, enum: interval }
      - { name: count, type: u64 }
      - { name: total-ns, type: u64 }
      - { name: max-ns, type: u64 }
      - { name: p50-ns, type: u64 }
      - { name: p90-ns, type: u64 }
      - { name: p99-ns, type: u64 }
      - { name: p999-ns, type: u64 }
      - name: midpoints-ns
        type: binary
        sub-type: u64
        doc: Of the buckets that are not empty, ascending.
      - { name: counts, type: binary, sub-type: u64 }
  -
    name: event
    doc: Exactly one of the nests is present.
    attributes:
      - { name: pad, type: pad }
      - { name: id, type: u32, doc: The watch. }
      - name: sequence
        type: u64
        doc: |
          Counts from 0, so a gap is what the reader missed. In a request, the
          first one wanted.
      - { name: pause, type: nest, nested-attributes: pause }
      - { name: stall, type: nest, nested-attributes: stall }
      - { name: collection, type: nest, nested-attributes: period }
      - { name: sample, type: nest, nested-attributes: period }
      - { name: fold, type: nest, nested-attributes: timeline-news }
      - { name: bins, type: nest, nested-attributes: timeline-news }
  -
    name: point
    doc: One curve at one window length.
    attributes:
      - { name: pad, type: pad }
      - { name: mmu, type: u32 }
      - { name: bmu, type: u32 }
      - { name: start-ns, type: u64, doc: When the worst window began. }
      - { name: approximate, type: flag }
      - name: recent-mmu
        type: u32
        doc: Over the windows that ended in this epoch or the one before.
  -
    name: mmu
    attributes:
      - { name: pad, type: pad }
      - { name: window-ns, type: u64 }
      - { name: pause, type: nest, nested-attributes: point }
      - { name: cpu, type: nest, nested-attributes: point }
      - { name: effective, type: nest, nested-attributes: point }
  -
    name: watch
    attributes:
      - { name: pad, type: pad }
      - { name: id, type: u32 }
      - { name: pid, type: u32 }
      - { name: comm, type: string }
      - name: owner-fd
        type: u32
        doc: The sender's descriptor of /dev/mutastat, which the watch dies with.
      - { name: pinned, type: flag, doc: The watch lasts until watch-del. }
      - { name: owner-uid, type: u32 }
      - { name: exited, type: flag, doc: The results are final. }
      - { name: brief, type: flag, doc: Reply with the identity alone. }
      - { name: profile, type: string, checks: { max-len: 63 } }
      - name: label
        type: string
        checks: { max-len: 255 }
        doc: The runtime's name, for people.
      - { name: blind, type: u32, enum: blind }
      - { name: blind-reason, type: string, checks: { max-len: 255 } }
      - name: cpus
        type: u32
        checks: { max: 8192 }
        doc: The CPUs the process may use. In a request, 0 means find out.
      - { name: window-ns, type: u64, multi-attr: true }
      - { name: rule, type: nest, nested-attributes: rule, multi-attr: true }
      - { name: probe, type: nest, nested-attributes: probe, multi-attr: true }
      - { name: clock, type: u32, enum: clock }
      - { name: cycles-per-second, type: u64 }
      - { name: start-ns, type: u64 }
      - { name: elapsed-ns, type: u64 }
      - { name: reset-ns, type: u64, doc: When minima and maxima began. }
      - { name: lost-events, type: u64 }
      - { name: usage, type: nest, nested-attributes: usage, multi-attr: true }
      - name: pauses
        type: nest
        nested-attributes: tally
        doc: Includes the pause in progress while the process lives.
      - { name: collection-pauses, type: u64 }
      - { name: final-pause-ns, type: u64, doc: The pause the process died in. }
      - { name: stalls, type: nest, nested-attributes: tally }
      - { name: mmu, type: nest, nested-attributes: mmu, multi-attr: true }
      - { name: phase, type: nest, nested-attributes: phase, multi-attr: true }
      - name: self-reported
        type: flag
        doc: |
          The process has set a role, or has a pause, stall or work span of its
          own. Unless the watch has a profile, nothing is then blind.
      - name: longest-pause
        type: nest
        nested-attributes: pause
        multi-attr: true
        doc: Up to 16 since the reset, longest first.
      - { name: all-pauses, type: nest, nested-attributes: pause }
      - { name: quota-ns, type: u64, doc: The tightest CPU quota over it. }
      - { name: quota-period-ns, type: u64 }
      - name: throttled-ns
        type: u64
        doc: As cpu.stat counts it, which is summed over CPUs.
      - name: quantum-ns
        type: u64
        doc: Of the cpu and effective curves; the quota's period once throttled.
      - { name: sample-period-ns, type: u64, doc: 5 s by default. }
      - name: goal
        type: u32
        doc: The mutator's share below which there is advice; 95% by default.
      - { name: collections, type: u64, doc: "Ended, including the first." }
      - { name: last-collection, type: nest, nested-attributes: period }
      - { name: last-sample, type: nest, nested-attributes: period }
      - { name: sequence, type: u64, doc: Of the next event. }
      - { name: epoch-ns, type: u64, doc: For recent-mmu; a minute by default. }
      - name: lean
        type: flag
        doc: Reply without rules, probes, phases and the longest pauses.
      - name: timeline
        type: flag
        doc: Also make events of the timeline's folds and completed bins.
      - { name: pmu, type: flag, doc: Also count core cycles and instructions. }
      - { name: pmu-state, type: u32, enum: pmu, doc: Left out if it is off. }
  -
    name: thread
    attributes:
      - { name: pad, type: pad }
      - { name: id, type: u32, doc: The watch. }
      - { name: tid, type: u32 }
      - { name: comm, type: string }
      - { name: state, type: u32, enum: thread-state }
      - { name: generation, type: u32, enum: generation }
      - { name: rule, type: u32, doc: The index of the rule that gave the role. }
      - { name: usage, type: nest, nested-attributes: usage }
      - { name: self-reported, type: flag, doc: The thread set its own role. }
      - { name: phase, type: nest, nested-attributes: phase, multi-attr: true }
      - { name: longest-phase, type: string }
      - { name: longest-ns, type: u64, doc: Its longest increment of any span. }
      - name: busiest
        type: u32
        checks: { max: 64 }
        doc: |
          Narrows a dump to this many with the most cycles, and any that catch up
          with them meanwhile. They are not sorted.

operations:
  list:
    -
      name: watch-new
      doc: Start a watch. It takes either owner-fd or pinned.
      attribute-set: watch
      do:
        request:
          attributes: [ pid, owner-fd, pinned, profile, label, blind,
                        blind-reason, cpus, window-ns, rule, probe,
                        sample-period-ns, goal, epoch-ns, pmu ]
        reply:
          attributes: [ id ]
    -
      name: watch-set
      doc: |
        Change what is given. Rules replace the old ones, probes are added to
        them, and new windows reset the watch. For the owner only.
      attribute-set: watch
      do:
        request:
          attributes: [ id, profile, label, blind, blind-reason, cpus,
                        window-ns, rule, probe, sample-period-ns, goal,
                        epoch-ns ]
    -
      name: watch-get
      doc: Read one watch, or dump those that the sender may read.
      attribute-set: watch
      do:
        request:
          attributes: [ id, brief, lean ]
        reply: &watch-reply
          attributes: [ id, pid, comm, pinned, owner-uid, exited, profile,
                        label, blind, blind-reason, cpus, rule, probe, clock,
                        cycles-per-second, start-ns, elapsed-ns, reset-ns,
                        lost-events, usage, pauses, collection-pauses,
                        final-pause-ns, stalls, mmu, phase, self-reported,
                        longest-pause, all-pauses, quota-ns, quota-period-ns,
                        throttled-ns, quantum-ns, sample-period-ns, goal,
                        collections, last-collection, last-sample, epoch-ns,
                        pmu-state ]
      dump:
        pre: mutastat-nl-watch-get-start
        request:
          attributes: [ id, brief, lean ]
        reply: *watch-reply
    -
      name: watch-reset
      doc: Clear minima and maxima. For the owner only.
      attribute-set: watch
      do:
        request:
          attributes: [ id ]
    -
      name: watch-del
      doc: End a watch and drop its results. For the owner only.
      attribute-set: watch
      do:
        request:
          attributes: [ id ]
    -
      name: thread-get
      doc: |
        Read one of a watch's live threads, or dump them all. Up to 1,024 that
        ended with the process stay, for readers in the owner's pid namespace.
      attribute-set: thread
      do:
        request:
          attributes: [ id, tid, busiest ]
        reply: &thread-reply
          attributes: [ tid, comm, state, generation, rule, usage,
                        self-reported, phase, longest-phase, longest-ns ]
      dump:
        pre: mutastat-nl-thread-get-start
        request:
          attributes: [ id, busiest ]
        reply: *thread-reply
    -
      name: collection-get
      doc: |
        Dump a watch's last 1,024 collection records, oldest first, or get the
        next one's sequence number.
      attribute-set: event
      do:
        request:
          attributes: [ id, sequence ]
        reply:
          attributes: [ sequence ]
      dump:
        request:
          attributes: [ id, sequence ]
        reply:
          attributes: [ sequence, collection ]
    -
      name: watch-subscribe
      doc: |
        Have a watch keep its last 512 events, and make owner-fd readable when
        there are new ones. Reading it gives the next sequence number as a u64,
        and clears that. It hangs up once there will be no more. A descriptor
        can follow one watch.
      attribute-set: watch
      do:
        request:
          attributes: [ id, owner-fd, timeline ]
        reply:
          attributes: [ sequence ]
    -
      name: event-get
      doc: |
        Dump a watch's events from a sequence number on, or get the next one's
        number.
      attribute-set: event
      do:
        request:
          attributes: [ id, sequence ]
        reply:
          attributes: [ sequence ]
      dump:
        request:
          attributes: [ id, sequence ]
        reply:
          attributes: [ sequence, pause, stall, collection, sample, fold, bins ]
    -
      name: series-get
      doc: Dump a watch's timeline, or get just the width of its bins.
      attribute-set: series
      do:
        request:
          attributes: [ id, from-ns, to-ns ]
        reply:
          attributes: [ bin-ns ]
      dump:
        pre: mutastat-nl-series-get-start
        post: mutastat-nl-series-get-done
        request:
          attributes: [ id, from-ns, to-ns ]
        reply:
          attributes: [ name, style, self-reported, capacity, bin-ns, first-bin,
                        bins, total, value ]
    -
      name: distribution-get
      doc: |
        Get the first wanted distribution of a watch, or dump the wanted ones
        of that watch or of all that the sender may read.
      attribute-set: distribution
      do:
        request:
          attributes: [ id, wanted ]
        reply: &distribution-reply
          attributes: [ id, interval, count, total-ns, max-ns, p50-ns, p90-ns,
                        p99-ns, p999-ns, midpoints-ns, counts ]
      dump:
        pre: mutastat-nl-distribution-get-start
        request:
          attributes: [ id, wanted ]
        reply: *distribution-reply

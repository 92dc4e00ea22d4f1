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
  - { name: max-actions, type: const, value: 4 }
  - { name: max-spans, type: const, value: 64 }
  - { name: max-cpus, type: const, value: 8192 }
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
    name: clock
    type: enum
    entries: [ counter, monotonic ]
  -
    name: thread-state
    type: enum
    entries: [ sleeping, waiting, running ]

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
  -
    name: usage
    doc: |
      CPU used. cycles and cpu-ns are the module's, and follow spans. The rest
      is the kernel's own accounting, which follows only the thread's role.
    attributes:
      - { name: pad, type: pad }
      - { name: role, type: u32, enum: role }
      - { name: threads, type: u32, doc: Live threads. }
      - { name: cycles, type: u64 }
      - { name: cpu-ns, type: u64 }
      - { name: runtime-ns, type: u64 }
      - { name: user-ns, type: u64 }
      - { name: system-ns, type: u64 }
      - { name: wait-ns, type: u64 }
      - { name: switches, type: u64 }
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
    name: point
    doc: One curve at one window length.
    attributes:
      - { name: pad, type: pad }
      - { name: mmu, type: u32 }
      - { name: bmu, type: u32 }
      - { name: start-ns, type: u64, doc: When the worst window began. }
      - { name: approximate, type: flag }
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

operations:
  list:
    -
      name: watch-new
      doc: Start a watch. It takes either owner-fd or pinned.
      attribute-set: watch
      do:
        request:
          attributes: [ pid, owner-fd, pinned, profile, label, blind,
                        blind-reason, cpus, window-ns, rule, probe ]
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
                        window-ns, rule, probe ]
    -
      name: watch-get
      doc: Read one watch, or dump those that the sender may read.
      attribute-set: watch
      do:
        request:
          attributes: [ id, brief ]
        reply: &watch-reply
          attributes: [ id, pid, comm, pinned, owner-uid, exited, profile,
                        label, blind, blind-reason, cpus, rule, probe, clock,
                        cycles-per-second, start-ns, elapsed-ns, reset-ns,
                        lost-events, usage, pauses, collection-pauses,
                        final-pause-ns, stalls, mmu, phase, self-reported ]
      dump:
        pre: mutastat-nl-watch-get-start
        request:
          attributes: [ id, brief ]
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
      doc: Read one of a watch's live threads, or dump them all.
      attribute-set: thread
      do:
        request:
          attributes: [ id, tid ]
        reply: &thread-reply
          attributes: [ tid, comm, state, generation, rule, usage,
                        self-reported, phase, longest-phase, longest-ns ]
      dump:
        pre: mutastat-nl-thread-get-start
        request:
          attributes: [ id ]
        reply: *thread-reply

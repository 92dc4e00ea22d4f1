// SPDX-License-Identifier: GPL-2.0

// usage: churn SECONDS LIVE_TREES [TRACE_FILE]
//
// One goroutine keeps the collector busy, so that a second CPU is left to idle mark workers.
package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/trace"
	"strconv"
	"time"
)

type node struct{ left, right *node }

// A tree of this depth takes 16 KiB.
const depth = 10

func grow(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{grow(depth - 1), grow(depth - 1)}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	duration, err := time.ParseDuration(os.Args[1] + "s")
	check(err)
	count, err := strconv.Atoi(os.Args[2])
	check(err)
	if len(os.Args) > 3 {
		file, err := os.Create(os.Args[3])
		check(err)
		check(trace.Start(file))
		defer trace.Stop()
	}
	os.Stdout.WriteString("ready\n")
	live := make([]*node, count)
	for i, end := 0, time.Now().Add(duration); time.Now().Before(end); i++ {
		live[i%count] = grow(depth)
	}
	// A cycle that the exit cut short would be missing from gctrace.
	debug.SetGCPercent(-1)
	runtime.GC()
	// Waits for the last line of gctrace, and makes one pause that is no collection.
	runtime.ReadMemStats(new(runtime.MemStats))
}

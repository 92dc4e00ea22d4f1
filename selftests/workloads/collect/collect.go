// SPDX-License-Identifier: GPL-2.0

// usage: collect ANSWERS THREADS, as ../../collectors.py describes.
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"runtime/metrics"
	"strconv"
	"sync/atomic"
)

type node struct {
	next    *node
	payload [30]uintptr
}

const liveEntries = 4096

var garbage []byte

func allocate(steps *atomic.Int64) {
	live := make([]*node, liveEntries)
	for {
		live[steps.Add(1)%liveEntries] = &node{next: new(node)}
	}
}

func causeCollections(count uint64) {
	cycles := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(cycles)
	for end := cycles[0].Value.Uint64() + count; cycles[0].Value.Uint64() < end; metrics.Read(cycles) {
		for i := 0; i < 16; i++ {
			garbage = make([]byte, 8192)
		}
	}
}

func main() {
	answers, err := os.OpenFile(os.Args[1], os.O_WRONLY, 0)
	if err != nil {
		log.Fatal(err)
	}
	threads, err := strconv.Atoi(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	steps := make([]atomic.Int64, threads)
	for i := range steps {
		go allocate(&steps[i])
	}
	for {
		var count uint64
		if _, err := fmt.Scanln(&count); err != nil {
			return
		}
		causeCollections(count)
		least := int64(math.MaxInt64)
		for i := range steps {
			if done := steps[i].Load(); done < least {
				least = done
			}
		}
		fmt.Fprintln(answers, least)
	}
}

// SPDX-License-Identifier: GPL-2.0

// usage: mmu TRACE_FILE WINDOW...
//
// Prints the MMU at each window, by the code behind `go tool trace` and with its defaults.
package main

import (
	"bufio"
	"fmt"
	"internal/trace"
	"os"
	"time"
)

const flags = trace.UtilSTW | trace.UtilBackground | trace.UtilAssist

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	file, err := os.Open(os.Args[1])
	check(err)
	curve := trace.NewMMUCurve(utilization(bufio.NewReader(file)))
	for _, word := range os.Args[2:] {
		window, err := time.ParseDuration(word)
		check(err)
		fmt.Println(curve.MMU(window))
	}
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guest's half of the benchmarks: the wrappers that sections.py names.
# The host uses only measure, for rows that have no wrapper.
# Each runs its arguments, the workload, under some tool.

PATH=$SRC/build/bench:$SRC/selftests/bench:$PATH

# Each row starts from a kernel without the module, and on its final clocksource.
prepare() {
	rmmod mutastat
	# Until the kernel's generator is seeded, each new thread costs 10,000 more, which flatters a tool.
	head -c 1 /dev/random >/dev/null
	for _ in {1..100}; do
		grep -q early /sys/devices/system/clocksource/clocksource0/current_clocksource || break
		sleep 0.1
	done
}

# measure NAME COMMAND...: keep the figure in $OUT/NAME, or leave that empty.
measure() {
	"${@:2}" >"$OUT/$1" 2>"$OUT/$1.log" || : >"$OUT/$1"
}

with_module() {
	local status=0

	modprobe mutastat && "$@" || status=$?
	rmmod mutastat && return "$status"
}

# driver NAME ARGUMENT...
driver() {
	OUTPUT=$SRC/build/selftests PYTHONPATH=$SRC/selftests PYTHONHASHSEED=0 \
		/usr/bin/python3 -BS "$SRC/selftests/bench/$1.py" "${@:2}"
}

# under_bpftrace COMMAND...: it times the same two probes as collect.ini.
under_bpftrace() {
	local program

	program=$(type -P "$1")
	bpftrace -c "$program ${*:2}" -e "uprobe:$program:pause_begin { @start = nsecs; }
		uprobe:$program:pause_end { @ns = hist(nsecs - @start); }" | grep -x '[0-9.]\+'
}

# The watch is on a sleeping process; the workload only shares its CPU.
beside_a_watch() {
	local sleeper status=0

	sleep inf &
	sleeper=$!
	mutastat watch "$sleeper" --gc nomatch >&2 && "$@" || status=$?
	mutastat unwatch "$sleeper" >&2 || status=$?
	kill "$sleeper"
	return "$status"
}

# under_libbpf_tools 'TOOL...' COMMAND...: each filters on the subshell that becomes COMMAND.
under_libbpf_tools() {
	local tool status=0 tracers=() pids=/tmp/tracers

	(
		target=$BASHPID
		for tool in $1; do
			exec {banner}< <(exec stdbuf -oL "$tool" -p "$target")
			echo $!
			read -r -u "$banner" line && [[ $line = Tracing* ]] || exit 1
		done >"$pids"
		exec "${@:2}"
	) || status=$?
	mapfile -t tracers <"$pids"
	kill "${tracers[@]}" || status=$?
	# Their programs must be detached before the next row starts.
	for tool in "${tracers[@]}"; do
		tail -f -s 0.2 --pid="$tool" /dev/null
	done
	return "$status"
}

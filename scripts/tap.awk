# SPDX-License-Identifier: GPL-2.0
# Turns a suite's TAP into one "pass|fail|skip NAME" line for each test case.
#
# The kselftest runner prints a program's own cases behind "# ", and then the
# program's result. That result counts only if it tells something new. The
# runner exits with 0 whatever happens; status is that of the whole command.

function verdict(line)
{
	return line ~ /^not ok/ ? "fail" : toupper(line) ~ /# SKIP/ ? "skip" : "pass"
}

function report(result, text)
{
	sub(/^(not )?ok [0-9]* */, "", text)
	print result, text
	reported++
	failures += result == "fail"
}

/^# (not )?ok / {
	line = substr($0, 3)
	report(verdict(line), line)
	cases++
	case_failed += verdict(line) == "fail"
}

/^1\.\.[0-9]+/ {
	planned += substr($1, 4)
}

/^(not )?ok / {
	if (!cases || (verdict($0) == "fail" && !case_failed))
		report(verdict($0), $0)
	cases = case_failed = 0
	finished++
}

END {
	if (status && (!failures || status >= 124))
		report("fail", "ended with status " status)
	else if (finished < planned)
		report("fail", "only " finished + 0 " of " planned " tests ran")
	else if (!reported)
		report("fail", "no test ran")
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for bash. It asks the command itself, so it knows each subcommand and option.

_mutastat_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_mutastat_profiles() {
	local shipped

	shipped=$(dirname "$(realpath "$(type -P "$1")")")/../share/mutastat/profiles
	find /etc/mutastat/profiles "$shipped" -iname '*.ini' -printf '%f\n' 2>/dev/null | sed 's/[.]ini$//I'
}

_mutastat() {
	local cur prev words cword help i

	_init_completion || return
	if [ "$cword" = 1 ]; then
		_mutastat_offer "$("$1" --help | awk '/^  [a-z]/ { print $1 }') --help --version"
		return
	fi
	for ((i = 2; i < cword; i++)); do
		[ "${words[i]}" != -- ] || { _command_offset $((i + 1)) && return; }
	done
	help=$("$1" "${words[1]}" --help 2>/dev/null) || return
	if [ "$prev" = --profile ]; then
		_mutastat_offer "$(_mutastat_profiles "$1")"
		_filedir ini
	elif [[ $prev = -o || $help = *" $prev FILE"* ]]; then
		_filedir
	elif [[ $prev = --* && $help =~ \ "$prev"\ [A-Z[] ]]; then
		return
	elif [[ $cur = -* ]]; then
		_mutastat_offer "$(grep -oE -- '--[a-z-]+' <<<"${help#*$'\n\n'}")"
	elif [[ ${help%%$'\n'*} = *PID* ]]; then
		_mutastat_offer "$(cd /proc && echo [0-9]*)"
	elif [[ ${help%%$'\n'*} = *FILE* ]]; then
		_filedir json
	elif [[ ${help%%$'\n'*} = *COMMAND* ]]; then
		_mutastat_offer --
	fi
}

complete -F _mutastat mutastat

# shellcheck shell=bash
# Bash completion for rlprof. Commands and options are read from its --help.

# Prints the placeholder that follows an option in the help, such as FILE, or nothing for a flag.
_rlprof_placeholder() {
	local help=$1 option=$2
	[[ $option == --* && $help =~ $'\n'\ +"$option"\ ([A-Z][^[:space:]]*) ]] && echo "${BASH_REMATCH[1]}"
}

_rlprof_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current")
}

_rlprof_offer_value() {
	case $1:$2 in
	--backend:*) _rlprof_offer -W 'auto pmu instrument' ;;
	--isa:*) _rlprof_offer -W 'x86-64-v2 x86-64-v3 x86-64-v4' ;;
	--folded-by:*) _rlprof_offer -W 'time flops bytes' ;;
	--text-plot:*) _rlprof_offer -W 'auto always never' ;;
	*:DIR) _rlprof_offer -d ;;
	*:FILE*) _rlprof_offer -f ;;
	esac
}

_rlprof() {
	local program=${COMP_WORDS[0]/#\~/$HOME} current=${COMP_WORDS[COMP_CWORD]}
	local help commands command='' placeholder options_ended='' i=1
	COMPREPLY=()
	help=$("$program" --help 2>/dev/null) || return
	commands=$(sed -n 's/^  rlprof \([a-z]*\) .*/\1/p' <<<"$help")
	if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
		command=${COMP_WORDS[i++]}
		help=$("$program" "$command" --help)
	fi

	for ((; i < COMP_CWORD; i++)); do
		local word=${COMP_WORDS[i]}
		if [[ ! $options_ended ]] && placeholder=$(_rlprof_placeholder "$help" "$word"); then
			# Bash splits --option=value into three words.
			[[ ${COMP_WORDS[i + 1]} == = ]] && ((i++))
			if ((++i >= COMP_CWORD)); then
				[[ $current == = ]] && current=
				_rlprof_offer_value "$word" "$placeholder"
				return
			fi
		elif [[ $word == -- && ! $options_ended ]]; then
			options_ended=1
		elif [[ ! $command && ($word != -* || $options_ended) ]]; then
			# The rest is the profiled program's.
			if declare -F _command_offset >/dev/null; then _command_offset "$i"; else _rlprof_offer -f; fi
			return
		fi
	done

	if [[ $current == -* && ! $options_ended ]]; then
		_rlprof_offer -W "--help $(sed -n 's/^  \(--[a-z-]*\)\(, \(--[a-z-]*\)\)\{0,1\}.*/\1 \3/p' <<<"$help")"
	elif [[ $command ]]; then
		_rlprof_offer -f
	else
		((COMP_CWORD == 1)) && _rlprof_offer -W "$commands"
		_rlprof_offer -c
	fi
}

complete -o filenames -F _rlprof rlprof

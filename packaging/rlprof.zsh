#compdef rlprof
# Zsh completion for rlprof. Commands and options are read from its --help.

local -a help subcommands specs match mbegin mend
local line option placeholder text action program=${~words[1]}

help=(${(f)"$($program --help 2>/dev/null)"})
for line in $help; do
	[[ $line =~ '^  rlprof ([a-z]+) (.*  )?(.*)$' ]] && subcommands+=("$match[1]:$match[3]")
done

if ((CURRENT > 2)) && [[ -n ${(M)subcommands:#$words[2]:*} ]]; then
	help=(${(f)"$($program $words[2] --help)"})
	shift words
	((CURRENT--))
	specs=('*:file:_files')
else
	((CURRENT == 2)) && [[ $PREFIX != -* ]] && _describe command subcommands
	specs=('--version[print the version]' '(-)1:program:_command_names -e' '*::argument:_normal')
fi

for line in $help; do
	[[ $line =~ '^  (--[a-z-]+)( [A-Z][^ ]*)? +(.*)$' ]] || continue
	option=$match[1] placeholder=${match[2]# } text=${match[3]//[][]}
	case $option:$placeholder in
	--backend:*) action='(auto pmu instrument)' ;;
	--isa:*) action='(x86-64-v2 x86-64-v3 x86-64-v4)' ;;
	--folded-by:*) action='(time flops bytes)' ;;
	--text-plot:*) action='(auto always never)' ;;
	*:DIR) action='_files -/' ;;
	*:FILE*) action=_files ;;
	*) action=' ' ;;
	esac
	specs+=("*$option${placeholder:+=}[$text]${placeholder:+:$placeholder:$action}")
done

_arguments -S '--help[print the usage]' $specs

# Bash completion for jitlens. It reads the subcommands and options from the launcher's own help.

_jitlens() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices index
    for ((index = 2; index < COMP_CWORD; index++)); do
        if [[ ${COMP_WORDS[index]} == -- ]]; then
            ((COMP_CWORD == index + 1)) && [[ $word != */* ]] &&
                mapfile -t COMPREPLY < <(compgen -c -f -- "$word")
            return 0
        fi
    done
    if ((COMP_CWORD == 1)) || [[ $previous == help ]]; then
        choices=$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
    elif [[ $previous == --mode ]]; then
        choices="default optimized unoptimized"
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2> /dev/null | sed -n 's/^  \(-[a-z-]*\) .*/\1/p')
        choices+=" --help"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -o filenames -F _jitlens jitlens

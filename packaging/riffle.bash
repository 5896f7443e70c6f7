# Bash completion for riffle. Commands, options and choices come from its --help, and a job's
# parameters from the job.

_riffle_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$2")
}

_riffle() {
    local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]}
    local before=${COMP_WORDS[COMP_CWORD - 1]} help operand job
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        help=$("$program" --help 2>/dev/null)
        _riffle_offer "$(awk '/^  riffle .*\[options\]/ { print $2 }' <<<"$help") --help --version" "$word"
        return
    fi

    # Bash makes the = of name=value a word of its own.
    local after_equals=
    if [[ $word == = ]]; then
        word='' after_equals=1
    elif [[ $before == = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]} after_equals=1
    fi

    # Where nothing is offered, bash completes file names.
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    operand=$(sed -n 's/^  \(--[a-z-]*\) \([^ ]*\).*/\1 \2/p' <<<"$help" |
        awk -v option="$before" '$1 == option { print $2 }')
    if [[ $operand == [a-z]* ]]; then
        _riffle_offer "${operand//|/ }" "$word"
    elif [[ $operand == KEY=VALUE ]]; then
        _riffle_offer "$(sed -n "s/^Keys of $before: //p" <<<"$help" | sed -E 's/[a-z_]+/&=/g')" "$word"
        compopt -o nospace 2>/dev/null
    elif [[ $operand || $after_equals ]]; then
        return
    elif [[ $word == -* ]]; then
        _riffle_offer "$(awk '/^  --/ { print $1 }' <<<"$help") --help" "$word"
    else
        for job in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
            [[ $job == *.rf && -f $job ]] || continue
            _riffle_offer "$(grep -oE "param\([\"'][[:alnum:]_]+" -- "$job" | sed 's/^.......//; s/$/=/' | sort -u)" "$word"
            compopt -o nospace 2>/dev/null
            break
        done
    fi
    return 0
}

complete -o default -F _riffle riffle

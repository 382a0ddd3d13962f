# bash completion for shimreport. The options come from its own --help.
# shellcheck shell=bash

_shimreport() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
    local commands command=
    commands=$("$1" --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=${COMP_WORDS[1]}
    fi

    if [[ $previous == --fail-on ]]; then
        words="leaks errors unseen leaks,errors leaks,errors,unseen"
    elif [[ $word == -* ]]; then
        words=$("$1" ${command:+"$command"} --help | grep -o -- '--[a-z][a-z-]*' | sort -u)
    elif [[ $command == rules ]] && ((COMP_CWORD == 2)); then
        words="list check suggest fingerprint"
    elif ((COMP_CWORD == 1)); then
        words=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _shimreport shimreport

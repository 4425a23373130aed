# shellcheck shell=bash
# Bash completion for jitscope. Commands and options are read from --help, so none is missed.
_jitscope() {
    local word=${COMP_WORDS[COMP_CWORD]} choices i
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [ "${COMP_WORDS[i]}" = -- ]; then
            _command_offset $((i + 1))
            return
        fi
    done
    if [ "$COMP_CWORD" = 1 ]; then
        choices="--help --version $("$1" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')"
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -nE 's/^  (-[^-], )?(--[a-z-]+).*/\2/p')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _jitscope jitscope

# Completion of pfaff for bash. The command itself knows what may come next.
_pfaff() {
    local typed=() word last=" " kind line
    # Bash parts --method=rk4 into three words; join them again.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        if ((${#typed[@]})) && [[ $word == = || ($last == = && $word) ]]; then
            typed[${#typed[@]} - 1]+=$word
        else
            typed+=("$word")
        fi
        last=$word
    done
    local current=${COMP_WORDS[COMP_CWORD]#=} whole=${typed[${#typed[@]} - 1]}
    COMPREPLY=()
    {
        read -r kind
        while IFS=$'\t' read -r word line; do
            COMPREPLY+=("${word:${#whole}-${#current}}")
        done
    } < <("${COMP_WORDS[0]/#\~/$HOME}" --complete "${typed[@]}" 2> /dev/null)
    case $kind in
    files) compopt -o default ;;
    models)
        compopt -o filenames -o plusdirs -o default
        mapfile -t COMPREPLY < <(compgen -f -X '!*.pfaff' -- "$current")
        ;;
    *) [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace ;;
    esac
}
complete -F _pfaff pfaff

#compdef pfaff
# Completion of pfaff for zsh. The command itself knows what may come next.
local -a lines choices
lines=("${(@f)$(${~words[1]} --complete "${(@Q)words[2,CURRENT]}" 2> /dev/null)}")
choices=("${(@)lines[2,-1]/$'\t'/:}")
case $lines[1] in
files) compset -P '-*='; _files ;;
models) _files -g '*.pfaff' ;;
*)
    if [[ $choices[1] == *= ]]; then
        _describe limit choices -S ''
    else
        _describe word choices
    fi
    ;;
esac

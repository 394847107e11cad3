# Completion of pfaff for fish. The command itself knows what may come next.
function __pfaff_answer
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] --complete $words[2..] "$typed" 2>/dev/null
end

function __pfaff_takes_words
    set -l lines (__pfaff_answer)
    test "$lines[1]" = words
end

complete -c pfaff -n __pfaff_takes_words -f -a '(__pfaff_answer | tail -n +2)'

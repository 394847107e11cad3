# Prints some columns of a CSV file as a table: awk -F, -v wanted="t x" -f columns.awk FILE
NR == 1 {
    count = split(wanted, name, " ")
    for (i = 1; i <= NF; i++) place[$i] = i
}
{
    for (k = 1; k <= count; k++) {
        width = length(name[k]) > 9 ? length(name[k]) + 2 : 11
        printf(NR == 1 ? "%" width "s" : "%" width ".5f", $place[name[k]])
    }
    print ""
}

#!/bin/sh
# embed.sh NAME FILE...: prints C for a text that holds the files, less their references to source maps.
name=$1
shift
echo "const unsigned char $name[] = {"
for file in "$@"; do
    sed '/^\/\/# sourceMappingURL=/d' "$file"
done | od -A n -v -t u1 | sed 's/[0-9][0-9]*/&,/g'
echo "0};"

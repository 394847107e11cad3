#!/bin/sh
# Unpacks Debian's arm64 libraries into the folder given. apt keeps its lists there too, and installs nothing.
set -eu
mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial"
root=$(cd "$1" && pwd)
sources=/etc/apt/sources.list.d/debian.sources
[ -f $sources ] || sources=/etc/apt/sources.list
: > "$root/apt/status"
cat > "$root/apt/apt.conf" <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "arm64";
APT::Sandbox::User "$(id -un)";
Dir::Etc::SourceList "$sources";
Dir::Etc::SourceParts "-";
Dir::Cache "$root/apt";
Dir::State "$root/apt";
Dir::State::Status "$root/apt/status";
END
apt-get -c "$root/apt/apt.conf" -qq update
apt-get -c "$root/apt/apt.conf" -qq install -y --download-only --no-install-recommends \
    libopenblas-pthread-dev liblapacke-dev libutf8proc-dev libcmocka-dev
for package in "$root"/apt/archives/*.deb; do
    dpkg-deb -x "$package" "$root"
done
rm -r "$root/apt"
touch "$root/unpacked"

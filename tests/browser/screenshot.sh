#!/bin/sh
# Makes doc/page.png anew; run it from the top of the checkout, after `make`.
set -eu
build/pfaff run doc/examples/bicycle.pfaff -o /dev/null --html build/bicycle.html
chromium --headless=new --no-sandbox --disable-gpu --hide-scrollbars --window-size=1280,800 \
    --screenshot=doc/page.png "file://$PWD/build/bicycle.html#t=0.5"

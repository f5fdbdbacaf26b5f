#!/bin/sh
# A script that waits for you before each deployment. It deploys nothing. Run it as one run with:
#
#     runhud exec --title Deploy -- sh examples/deploy.sh
set -eu

for site in staging production; do
    if reason=$(echo "rsync -a build/ $site:" | runhud ask "deploy to $site" --preview - --timeout 3600); then
        echo "deployed to $site"
    else
        echo "left $site alone: $reason"
    fi
done

#!/bin/sh
# Writes new secrets for docker-compose.yml into .env, or into the file that is named. It never replaces one.
set -eu
file=${1:-"$(dirname "$0")/../.env"}
if [ -e "$file" ]; then
  echo "$file exists, and the stores may be locked with its secrets; it is left as it is" >&2
  exit 1
fi
umask 077
for name in SCENEMIME_TOKEN POSTGRES_PASSWORD REDIS_PASSWORD S3_ACCESS_KEY S3_SECRET_KEY; do
  echo "$name=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"
done >"$file"
grep SCENEMIME_TOKEN "$file"

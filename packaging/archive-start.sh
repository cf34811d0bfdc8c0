#!/usr/bin/env bash
# A package's `wavtune` and `wavtune-gui`: it starts the real program with a C library that is new enough.
set -euo pipefail

script=$(readlink -f "$0")
programs=${script%/*/*}/lib/wavtune

# The archive's libcurl looks for certificates where Debian keeps them.
for certificates in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem; do
    if [[ -z ${SSL_CERT_FILE:-} && -f $certificates ]]; then
        export SSL_CERT_FILE=$certificates
    fi
done

if { cat "$programs/glibc/version" && getconf GNU_LIBC_VERSION; } | sort --version-sort --check=quiet; then
    exec "$programs/${script##*/}" "$@"
fi
exec "$programs/glibc/${script##*/}" "$@"

# Runs a derivation's script with the host's programs.
set -euo pipefail
PATH=${inputPath:+$inputPath:}/usr/bin:/bin

makeWrapper() {
  local program=$1 wrapper=$2
  shift 2
  mkdir -p "$(dirname "$wrapper")"
  {
    echo '#!/bin/sh'
    while (($#)); do
      case $1 in
        --set) echo "export $2='$3'" && shift 3 ;;
        --set-default) echo "export $2=\"\${$2-$3}\"" && shift 3 ;;
        --prefix) echo "export $2=\"$4$3\$$2\"" && shift 4 ;;
        *) echo "makeWrapper: unknown option $1" >&2 && exit 1 ;;
      esac
    done
    echo "exec '$program' \"\$@\""
  } >"$wrapper"
  chmod +x "$wrapper"
}

eval "$script"

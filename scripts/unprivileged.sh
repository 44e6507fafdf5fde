# shellcheck shell=bash
# Debian packages for a user who cannot install any: apt fetches them, and they are unpacked below .cache/.

unpacked=${root:?}/.cache/packages

use_unpacked_packages() {
  [ -d "$unpacked/usr" ] || return 0
  local usr=$unpacked/usr machine
  machine=$(uname -m)-linux-gnu
  export PATH=$usr/bin:$PATH
  export LD_LIBRARY_PATH=$usr/lib/$machine:$unpacked/lib/$machine:$usr/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export LIBRARY_PATH=$usr/lib/$machine${LIBRARY_PATH:+:$LIBRARY_PATH}
  export C_INCLUDE_PATH=$usr/include:$usr/include/$machine${C_INCLUDE_PATH:+:$C_INCLUDE_PATH}
  export PKG_CONFIG_PATH=$usr/lib/$machine/pkgconfig:$usr/share/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
  export PYTHONPATH=$usr/lib/python3/dist-packages${PYTHONPATH:+:$PYTHONPATH}
}

# Points a link at the unpacked file, or at the system's where only that exists.
mend_link() {
  local link=$1 target
  target=$(readlink "$link")
  if [[ $target == /* ]]; then
    [ ! -e "$unpacked$target" ] || ln -sfn "$unpacked$target" "$link"
  elif [ ! -e "$link" ]; then
    ln -sfn "$(dirname "${link#"$unpacked"}")/$target" "$link"
  fi
}

# Packages expect to lie at /, and name their own files by absolute paths.
relocate_packages() {
  local file
  find "$unpacked" -type l | while IFS= read -r file; do mend_link "$file"; done
  find "$unpacked" -name '*.pc' -type f -exec sed -i "s|=/usr|=$unpacked/usr|" {} +
  # Linker scripts.
  find "$unpacked" -name 'lib[cm].so' -type f -exec sed -i -E 's#/usr/lib/[^ ]*/([^ /]*\.a)#\1#g' {} +
  [ ! -f "$unpacked/usr/bin/meson" ] || sed -i '1s|.*|#!/usr/bin/env python3|' "$unpacked/usr/bin/meson"
  [ ! -e "$unpacked/usr/bin/gcc" ] || ln -sfn gcc "$unpacked/usr/bin/cc"
}

unpack_packages() {
  local state=$root/.cache/apt package
  local apt=(apt-get -qq -y -o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state" -o Debug::NoLocking=1)
  mkdir -p "$state/lists/partial" "$state/archives/partial" "$unpacked" || return
  "${apt[@]}" update </dev/null >&2 || true
  "${apt[@]}" install --download-only --no-install-recommends "$@" </dev/null >&2 || return
  for package in "$state"/archives/*.deb; do dpkg-deb -x "$package" "$unpacked" || return; done
  rm -r "$state"
  relocate_packages
  use_unpacked_packages
}

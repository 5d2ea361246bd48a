# What the scripts share: installing what is missing, and building.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build=${ND_BUILD_DIR:-build}
python=$PWD/.venv/bin/python

packages=(
  ccache clang-22 cmake lld-22 ninja-build
  libmlir-22-dev llvm-22-dev llvm-22-tools mlir-22-tools
  flatbuffers-compiler libflatbuffers-dev libgtest-dev libxxhash-dev libzstd-dev zlib1g-dev
  libvulkan-dev libvulkan1 mesa-vulkan-drivers spirv-tools vulkan-validationlayers
  ocl-icd-opencl-dev git python3-dev python3-venv
)

say() { printf '==> %s\n' "$*" >&2; }

explain_requirements() {
  cat >&2 <<EOF
$1

ndopt needs:
  - LLVM and MLIR 22 with their development files and FileCheck (set MLIR_DIR to
    the folder that holds MLIRConfig.cmake), and Clang and LLD 22
  - CMake 3.25 or later, Ninja, ccache, and Python 3.11 or later with its headers and venv
  - FlatBuffers with flatc, SPIRV-Tools, xxHash, GoogleTest, zlib and zstd, with their headers
  - Vulkan's headers (with vulkan.hpp), loader and validation layers, and a driver: your
    GPU's, or Mesa's lavapipe

On Debian 12 or later these are the packages
  ${packages[*]}
and https://apt.llvm.org has those of LLVM 22 for other releases and for Ubuntu.
Once they are installed, run this script again with ND_SKIP_INSTALL=1.
EOF
  exit 1
}

install_packages() {
  [[ -z ${ND_SKIP_INSTALL:-} ]] || return 0
  command -v apt-get >/dev/null || explain_requirements "This system has no apt-get."
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable source fails the update, though the others may have all we need.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
    explain_requirements "Could not install ${missing[*]}."
}

install_python() {
  say "Installing Python packages into .venv"
  [[ -x $python ]] || "${PYTHON:-python3}" -m venv .venv
  "$python" -m pip install --quiet --disable-pip-version-check "$@"
}

install() {
  install_packages "${packages[@]}" "$@"
  cmp -s requirements-dev.txt .venv/requirements-dev.txt && return
  install_python --requirement requirements-dev.txt
  cp requirements-dev.txt .venv/
}

# Debian appends LLVM's version to the names of its tools.
llvm_tool() { command -v "$1-22" || command -v "$1" || explain_requirements "$1 is missing."; }

configure() {
  [[ ! -f $build/build.ninja ]] || return 0
  say "Configuring $build"
  cmake -S . -B "$build" -G Ninja --log-level=WARNING -Wno-dev --no-warn-unused-cli \
    -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_C_COMPILER="$(llvm_tool clang)" -DCMAKE_CXX_COMPILER="$(llvm_tool clang++)" \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_{EXE,MODULE,SHARED}_LINKER_FLAGS=-fuse-ld=lld \
    -DND_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python" "$@"
}

# Lets ccache reuse objects built on a precompiled header, and those of other checkouts.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

compile() {
  say "Building"
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}

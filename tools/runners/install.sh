#!/usr/bin/env bash
# Installs the test runners, and sets `work` to the folder that has them. Source it.

# Maven takes its plugins and JUnit from Debian's packages, so it needs no network.
packages=(maven default-jdk-headless libsurefire-java libmaven-compiler-plugin-java
  libmaven-resources-plugin-java junit4)
command -v go >/dev/null || packages+=(golang-go)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi

work="$PWD/target/ci/runners"
python3 -m venv "$work/venv"
"$work/venv/bin/pip" install -q --disable-pip-version-check pytest==9.2.0 pytest-cov==7.1.0 django==5.2.20
npm install --prefix "$work" --silent --no-audit --no-fund \
  jest@30.5.2 vitest@4.1.12 mocha@12.0.3 @playwright/test@1.66.1

#!/usr/bin/env bash
# Installs the project in fresh environments outside the checkout, and runs its main commands.
# usage: [PYTHON_VERSIONS="3.14 3.15"] tests/check_install.sh [wheel] [git]     (default: wheel)
# `git` installs the last commit. The environments are hard links into uv's cache.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
uv=$root/.venv/bin/uv
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
unset PYTHONPATH
export UV_SYSTEM_CERTS=1

run_quietly() {
  "$@" >"$temporary_directory/log" 2>&1 || {
    tail -n 40 "$temporary_directory/log" >&2
    echo "check_install: failed: $*" >&2
    return 1
  }
}

# usage: assert_line_count COUNT PATTERN COMMAND...
assert_line_count() {
  local expected=$1 pattern=$2 output=$temporary_directory/output
  shift 2
  "$@" >"$output"
  if [ "$(grep -c "$pattern" "$output")" -ne "$expected" ]; then
    cat "$output" >&2
    echo "check_install: expected $expected lines that match $pattern from: $*" >&2
    return 1
  fi
}

check_environment() (
  local version=$1 requirement=$2
  local directory=$temporary_directory/environment
  rm -rf "$directory"
  run_quietly "$uv" venv --python "$version" "$directory/venv"
  run_quietly "$uv" pip install --python "$directory/venv" "$requirement"
  run_quietly "$uv" pip check --python "$directory/venv"
  cd "$directory"
  export PATH=$directory/venv/bin:$PATH HF_HUB_OFFLINE=1 HF_HOME=$directory/empty_hub_cache
  export IEST_CACHE_DIR=$directory/cache

  run_quietly python -c 'import allennlp.models, iest_plugin'
  run_quietly allennlp init project
  (cd project && run_quietly allennlp train training_configs/smoke.jsonnet -s run)
  local archive=project/run/model.tar.gz tweets=project/fixtures/tweets.jsonl
  assert_line_count 6 '^{"label": "[a-z]*", "probs"' allennlp predict $archive $tweets
  assert_line_count 6 '"emotion": *"[a-z]' allennlp label $tweets -m $archive

  # The default model is in the wheel, so it needs neither a network nor a cache.
  printf 'text\nI am so happy today!\nThis makes me furious.\n' >posts.csv
  assert_line_count 2 '"emotion": *"\(joy\|anger\)"' allennlp label posts.csv --format jsonl
  assert_line_count 1 '^joy$' python -c \
    'import iest_plugin; print(iest_plugin.load().predict(["I am so happy today!"])[0]["label"])'
  run_quietly ls venv/lib/*/site-packages/iest_plugin-*.dist-info/licenses/NOTICE
)

for method in "${@:-wheel}"; do
  case $method in
    wheel)
      run_quietly "$uv" build --out-dir "$temporary_directory/dist" "$root"
      requirement=$(echo "$temporary_directory"/dist/*.whl)
      ;;
    git) requirement="iest-plugin @ git+file://$root" ;;
    *) echo "check_install: expected wheel or git; got $method" >&2; exit 2 ;;
  esac
  for version in ${PYTHON_VERSIONS:-3.14 3.15}; do
    check_environment "$version" "$requirement"
    echo "$method on Python $version: init, train, predict, label and the default model work"
  done
done

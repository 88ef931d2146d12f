#!/usr/bin/env bash
# The body of the GitHub Action. Whatever happens, it exits 0.
set -uo pipefail

notice() {
  echo "::notice title=Blindspot::$1"
  printf '\n> Blindspot: %s\n' "$1" >>"$GITHUB_STEP_SUMMARY"
  exit 0
}

[ -n "${PULL_REQUEST:-}" ] || notice "This event has no pull request, so nothing was reviewed."
if [ -z "${INPUT_API_KEY:-}" ] && [ "${INPUT_BASE_URL:-}" != embedded ]; then
  # An endpoint may need no key, but where secrets are withheld, its key has more likely been too.
  [ -n "${INPUT_BASE_URL:-}" ] && [ "${SECRETS_WITHHELD:-}" != true ] ||
    notice "No model key is available (forks and Dependabot get none), so nothing was reviewed."
fi

# setup-python's builds for Linux look for libpython where GitHub's own runners keep it.
if [ -n "${PYTHON:-}" ]; then
  export LD_LIBRARY_PATH="$(dirname "$(dirname "$PYTHON")")/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi

# Away from any checkout, so that none of the pull request's modules or settings are loaded.
work=$(mktemp -d "$RUNNER_TEMP/blindspot.XXXXXX") && cd "$work" || notice "No folder to work in."

# From this action's own files: the name on PyPI belongs to another project.
install() {
  "${PYTHON:-python3}" -m venv venv || return
  if [ -d venv/Scripts ]; then bin=venv/Scripts; else bin=venv/bin; fi
  local pip=("$bin/python" -m pip install --quiet --no-compile --disable-pip-version-check)
  if [ "${INPUT_BASE_URL:-}" = embedded ]; then
    "${pip[@]}" "$GITHUB_ACTION_PATH"
  else
    "$bin/python" "$GITHUB_ACTION_PATH/scripts/action_requirements.py" >requirements.txt &&
      "${pip[@]}" --requirement requirements.txt &&
      "${pip[@]}" --no-deps "$GITHUB_ACTION_PATH"
  fi
}
install || notice "It could not be installed, so nothing was reviewed."

export BLINDSPOT_HOME="$work/data" BLINDSPOT_MODEL="${INPUT_MODEL:-}"
if [ -n "${INPUT_BASE_URL:-}" ]; then
  export BLINDSPOT_BASE_URL="$INPUT_BASE_URL" BLINDSPOT_API_KEY="${INPUT_API_KEY:-}"
else
  export OPENAI_API_KEY="$INPUT_API_KEY"
fi
arguments=("$GITHUB_REPOSITORY" "$PULL_REQUEST")
[ "${INPUT_COMMENT:-}" != true ] || arguments+=(--comment)
[ "${INPUT_REPO:-}" != true ] || arguments+=(--repo)
if [ "${INPUT_CHECK:-}" = true ]; then
  arguments+=(--check)
  [ -z "${INPUT_LOG:-}" ] || arguments+=("--log=$INPUT_LOG")
fi
[ -z "${INPUT_REASONING_EFFORT:-}" ] || arguments+=("--reasoning-effort=$INPUT_REASONING_EFFORT")
[ -z "${INPUT_TIMEOUT:-}" ] || arguments+=("--timeout=$INPUT_TIMEOUT")
[ -z "${INPUT_GLOB:-}" ] || arguments+=("--glob=$INPUT_GLOB")

# File names and error text reach the log, where the runner would obey commands in them.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$pause"
"$bin/blindspot" pr "${arguments[@]}" 2>&1 >>"$GITHUB_STEP_SUMMARY"
code=$?
echo "::$pause::"

case $code in
  0) ;;
  3) notice "The review or the check was skipped because the model failed; the summary gives the cause." ;;
  *) notice "The pull request's report is missing or incomplete; this step's log gives the cause." ;;
esac

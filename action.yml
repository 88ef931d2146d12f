name: Blindspot
description: Reviews a pull request's decision drafts, and checks its change against the decision log. It advises and never fails the job.

inputs:
  api-key:
    description: The model's key. Without it or a base-url, the action leaves a notice and does nothing.
  base-url:
    description: An OpenAI-compatible endpoint. The default is OpenAI.
  model:
    description: The model to ask.
  reasoning-effort:
    description: How hard a reasoning model thinks, such as low or high. The default is the model's own.
  timeout:
    description: Seconds for each node, as a hard deadline. By default a node ends after 600 s of silence.
  glob:
    description: Which changed files are drafts. The default is the usual ADR and RFC folders.
  comment:
    description: Set to true to keep the report in one comment instead of the description.
    default: "false"
  repo:
    description: Set to true to check each draft against the pull request's code, which is then sent to the model.
    default: "false"
  check:
    description: Set to true to check the change against the standing decisions. The diff, the decisions and code are then sent to the model.
    default: "false"
  log:
    description: With check, the folder that holds the decisions. The default is the one in .adr-dir and the usual folders.
  github-token:
    description: Needs to read contents and write pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      continue-on-error: true
      with:
        python-version: "3.12"
        update-environment: false
    - shell: bash
      continue-on-error: true
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_REASONING_EFFORT: ${{ inputs.reasoning-effort }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_GLOB: ${{ inputs.glob }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_LOG: ${{ inputs.log }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        SECRETS_WITHHELD: >-
          ${{ github.event_name == 'pull_request' && (github.actor == 'dependabot[bot]' ||
          github.event.pull_request.head.repo.full_name != github.repository) }}
        GITHUB_TOKEN: ${{ inputs.github-token }}

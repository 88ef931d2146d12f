name: Blindspot

# There is no `paths` filter, since a change to any file may go against a decision.
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # `edited` is for a new base branch.

permissions:
  contents: read
  pull-requests: write

jobs:
  review:
    if: github.event.action != 'edited' || github.event.changes.base
    runs-on: ubuntu-latest
    # This is set on the job, so that an edit of the description cancels no run.
    concurrency:
      group: blindspot-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    steps:
      # No checkout is needed: files are read through the API.
      - uses: OWNER/blindspot@main # The repository that holds your copy of Blindspot.
        with:
          api-key: ${{ secrets.OPENAI_API_KEY }}
          check: true # Sends the diff, the decisions and code to the model. Remove it to review only drafts.

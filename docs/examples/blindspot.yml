name: Blindspot

# No `paths` filter: with one, a push that removes the last draft would leave its report behind.
on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: blindspot-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      # No checkout is needed: drafts are read through the API.
      - uses: OWNER/blindspot@main # The repository that holds your copy of Blindspot.
        with:
          api-key: ${{ secrets.OPENAI_API_KEY }}

# Scores a pull request's changes in four shards. Copy it to .github/workflows/, and replace
# OWNER/truekill@REF with the repository and revision that you take truekill from.
name: mutants

on: pull_request

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --since needs the merge base
      # Install what your suite needs here.
      - id: truekill
        uses: OWNER/truekill@REF
        with:
          # The event's base.sha can lag behind the commit that the checkout was merged with.
          args: --since origin/${{ github.base_ref }}
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        with:
          name: truekill-shard-${{ matrix.shard }}
          path: ${{ steps.truekill.outputs.archive }}
          overwrite: true

  gate:
    needs: shard
    if: ${{ !cancelled() }} # a skipped job would count as a pass
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: truekill-shard-*
          path: shards
      - uses: OWNER/truekill@REF
        with:
          merge: shards

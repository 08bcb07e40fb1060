name: truekill
description: Score mutants or measure flake rates, with annotations and a job summary

inputs:
  command:
    description: score, rate or prove
    default: score
  args:
    description: More arguments, such as `--since origin/main`. Quotes group words; nothing is expanded
    default: ""
  shard:
    description: K/N. A shard leaves the gate and the report to the job that merges
    default: ""
  merge:
    description: A directory of shards' archives, to merge and report instead of running anything
    default: ""

outputs:
  archive:
    description: The archive's directory
    value: ${{ steps.run.outputs.archive }}

runs:
  using: composite
  steps:
    - id: cache-key
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/recipes/github-cache-key.sh"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/truekill-program
        key: ${{ steps.cache-key.outputs.key }}
    - name: Install truekill
      shell: bash
      run: |
        root=$RUNNER_TEMP/truekill-program
        cd "$GITHUB_ACTION_PATH"
        [ -x "$root/bin/truekill" ] || cargo install --locked --path . --root "$root"
        echo "$root/bin" >> "$GITHUB_PATH"
    # Saved now, since the cache's own step at the end of a job is skipped when the gate is red.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/truekill-program
        key: ${{ steps.cache-key.outputs.key }}
    - id: run
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
      run: bash "$GITHUB_ACTION_PATH/recipes/github-action.sh"

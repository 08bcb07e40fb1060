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
    - id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "hash=$(find Cargo.* src -type f -exec sha256sum {} + | sort | sha256sum | cut -c-16)" >> "$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/truekill-program
        key: truekill-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.hash }}
    - name: Install truekill
      shell: bash
      run: |
        root=$RUNNER_TEMP/truekill-program
        cd "$GITHUB_ACTION_PATH"
        [ -x "$root/bin/truekill" ] || cargo install --locked --path . --root "$root"
        echo "$root/bin" >> "$GITHUB_PATH"
    - id: run
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
      run: bash "$GITHUB_ACTION_PATH/recipes/github-action.sh"

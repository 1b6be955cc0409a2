name: turntrace
description: Records a coding agent, puts the receipt on the run's page, and fails the job if the gate does not hold

inputs:
  run:
    description: The agent's command line. No shell reads it, and quotes keep words together
    required: true
  record:
    description: Flags for `turntrace run`
  gate:
    description: Flags for `turntrace check`
    default: --said
  name:
    description: The name of the recording, and of the artifact that has its page
    default: receipt

runs:
  using: composite
  steps:
    - name: Install turntrace, unless the job has
      shell: bash
      run: command -v turntrace || rustup run --install 1.95.0 cargo install --locked --path "$GITHUB_ACTION_PATH/tracer"
    - name: Record the agent
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/record.sh"'
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_RECORD: ${{ inputs.record }}
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_NAME: ${{ inputs.name }}
    - if: always()
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}
        path: ${{ runner.temp }}/${{ inputs.name }}.html

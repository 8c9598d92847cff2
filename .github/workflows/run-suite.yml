name: Run a suite

on:
  workflow_dispatch:
    inputs:
      suite:
        description: The suite's file, from the root of the repository
        type: string
        default: suites/quickstart.yaml
        required: true
      extras:
        description: The extras that it needs, such as llm,wandb
        type: string

permissions:
  contents: read

jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version

      # Inputs reach the shell only as variables, so none is ever read as a command.
      - name: Install Assay
        env:
          EXTRAS: ${{ inputs.extras }}
        run: |
          if [[ ! $EXTRAS =~ ^([a-z]+(,[a-z]+)*)?$ ]]; then
            echo "::error::Give extras as names with commas between them, such as llm,wandb."
            exit 2
          fi
          python -m pip install --quiet --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"

      - name: Run the suite
        env:
          SUITE: ${{ inputs.suite }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GOOGLE_API_KEY: ${{ secrets.GOOGLE_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          # These do nothing unless the suite has the key `wandb`.
          ASSAY_WANDB_API_KEY: ${{ secrets.ASSAY_WANDB_API_KEY }}
          ASSAY_WANDB_MODE: ${{ vars.ASSAY_WANDB_MODE }}
          ASSAY_WANDB_BASE_URL: ${{ vars.ASSAY_WANDB_BASE_URL }}
          ASSAY_WANDB_ENTITY: ${{ vars.ASSAY_WANDB_ENTITY }}
          ASSAY_WANDB_PROJECT: ${{ vars.ASSAY_WANDB_PROJECT }}
          ASSAY_WANDB_BRANCH: ${{ github.ref_name }}
          ASSAY_WANDB_COMMIT: ${{ github.sha }}
        run: assay submit --output "$RUNNER_TEMP/output" -- "$SUITE"

      # A run that failed its gate has a report too.
      - name: Write the verdicts to the summary
        if: ${{ !cancelled() }}
        run: |
          report=$RUNNER_TEMP/output/REPORT.md
          if [[ -f $report ]]; then
            # The verdicts come first, and GitHub takes 1 MiB at most.
            head --bytes 1000000 "$report"
          else
            echo "The suite did not run. The log says why."
          fi >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: assay-output
          path: |
            ${{ runner.temp }}/output
            !${{ runner.temp }}/output/trace.jsonl
          if-no-files-found: warn
          retention-days: 14

# Save as .github/workflows/gate.yml. It fails a pull request whose requirements make the suite slower or wrong.
name: gate
on:
  pull_request:
    paths: [requirements.txt]
permissions:
  contents: read
jobs:
  compare:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - name: Install gridmark, and the requirements before and after the change
        env:
          GRIDMARK: ${{ vars.GRIDMARK }}  # a wheel, or git+ and the address of its repository
        run: |
          pip install "$GRIDMARK"
          git show HEAD^:requirements.txt > "$RUNNER_TEMP/before.txt"
          python -m venv before && before/bin/pip install -r "$RUNNER_TEMP/before.txt"
          python -m venv after && after/bin/pip install -r requirements.txt
      - name: Compare
        shell: bash
        run: |
          gridmark compare old new --suite quick --config workload=gemm \
            'libraries={old: {adapter: numpy, environment: before}, new: {adapter: numpy, environment: after}}' |
            tee -a "$GITHUB_STEP_SUMMARY"

"""`python -m eegraph_tune` is the `eegraph-tune` command."""

from eegraph_tune.cli import main

if __name__ == "__main__":
    main()

"""`python -m eegraph_tune.corpus.record` records a corpus."""

from eegraph_tune.training.record import main

if __name__ == "__main__":
    main()

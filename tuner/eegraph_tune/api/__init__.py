"""What stands behind the public names of `eegraph_tune`. Import them from there."""

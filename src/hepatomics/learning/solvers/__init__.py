"""The numerical methods under the classifiers and the selection steps."""

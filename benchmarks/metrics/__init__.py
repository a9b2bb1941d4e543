"""The measures of accuracy, and the decoding that they need."""
